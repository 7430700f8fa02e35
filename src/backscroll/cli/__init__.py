"""The `backscroll` command."""

from backscroll.cli.app import main

__all__ = ["main"]
