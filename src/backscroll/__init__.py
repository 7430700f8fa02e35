"""Backscroll: the memory of a chat application."""

from importlib import import_module
from typing import TYPE_CHECKING

from backscroll.errors import BackscrollError
from backscroll.memory import Memory
from backscroll.messages import Hit, Message

if TYPE_CHECKING:
    from backscroll.assistant import Assistant, Persona
    from backscroll.documents import Document, Section
    from backscroll.rooms import Room

__all__ = [
    "Assistant",
    "BackscrollError",
    "Document",
    "Hit",
    "Memory",
    "Message",
    "Persona",
    "Room",
    "Section",
]

# Loaded on first use: a program that only remembers and recalls does not wait for them.
_HOMES = {
    "Assistant": "assistant",
    "Persona": "assistant",
    "Document": "documents",
    "Section": "documents",
    "Room": "rooms",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'backscroll' has no attribute {name!r}")
    return getattr(import_module(f"backscroll.{_HOMES[name]}"), name)
