"""Backscroll: the memory of a chat application."""

from backscroll.errors import BackscrollError
from backscroll.messages import Message

__all__ = ["BackscrollError", "Message"]
