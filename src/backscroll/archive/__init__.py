"""Backscroll's own export: the backup, a person's copy, and the way from one store to another."""

from backscroll.archive.exporting import export
from backscroll.archive.restoring import Restoration

__all__ = ["Restoration", "export"]
