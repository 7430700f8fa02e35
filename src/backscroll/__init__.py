"""Backscroll: the memory of a chat application."""

from backscroll.errors import BackscrollError
from backscroll.memory import Memory
from backscroll.messages import Hit, Message

__all__ = ["BackscrollError", "Hit", "Memory", "Message"]
