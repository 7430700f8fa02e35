"""The one reply pipeline, behind every interface."""

from backscroll.assistant.assistant import Assistant, Options, ReplyStream
from backscroll.assistant.citations import Citations
from backscroll.assistant.persona import Persona, find_persona, load_personas
from backscroll.assistant.quotes import Quote, resolve_quotes, with_sources, without_sources
from backscroll.assistant.turn import Reply, Turn

__all__ = [
    "Assistant",
    "Citations",
    "Options",
    "Persona",
    "Quote",
    "Reply",
    "ReplyStream",
    "Turn",
    "find_persona",
    "load_personas",
    "resolve_quotes",
    "with_sources",
    "without_sources",
]
