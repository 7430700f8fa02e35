"""The one reply pipeline, behind every interface."""

from backscroll.assistant.persona import Persona, find_persona, load_personas

__all__ = ["Persona", "find_persona", "load_personas"]
