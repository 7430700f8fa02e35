"""The one loop behind rooms and triage."""

from backscroll.cursors.loop import CursorLoop, Turn

__all__ = ["CursorLoop", "Turn"]
