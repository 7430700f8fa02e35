"""Who the assistant is: defined in code, or in one TOML file."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, get_args

from backscroll.errors import InputError, NotFoundError
from backscroll.messages import checked_id, checked_ids, checked_text
from backscroll.text.decoding import open_text

Speaks = Literal["mentioned", "judged", "always"]

DEFAULT_PROMPT = "You are a helpful assistant with a long memory. Answer briefly and accurately."


@dataclass(frozen=True, slots=True, kw_only=True)
class Persona:
    """`name` is also the sender id of its replies.

    It always speaks in a private conversation. In a group it speaks when `mentioned` or replied
    to; also when its model has `judged` that it has something to add; or `always`.
    """

    name: str = "assistant"
    prompt: str = DEFAULT_PROMPT
    model: str | None = None  # by default, the `model` setting
    collections: Sequence[str] = ("default",)
    tags: Sequence[str] = ()  # documents with these tags rank higher
    speaks: Speaks = "mentioned"

    def __post_init__(self) -> None:
        checked_id(self.name, "persona")
        checked_text(self.prompt, "prompt")
        if self.model is not None:
            checked_id(self.model, "model")
        if self.speaks not in get_args(Speaks):
            choices = ", ".join(get_args(Speaks))
            raise InputError(f"Unknown rule speaks={self.speaks!r}: use one of {choices}.")
        object.__setattr__(self, "collections", checked_ids(self.collections, "collection"))
        object.__setattr__(self, "tags", checked_ids(self.tags, "tag"))


def load_personas(path: str | Path | None) -> list[Persona]:
    """The `[[persona]]` tables of a TOML file. Without a file, the default persona."""
    if path is None:
        return [Persona()]
    try:
        with Path(path).open("rb") as file:
            return _personas(tomllib.loads(open_text(file).read()))
    except OSError as error:
        raise InputError(f"Cannot read the personas in {path}: {error.strerror}.") from None
    except (ValueError, TypeError) as error:
        raise InputError(f"Fix the personas in {path}: {str(error).rstrip('.')}.") from None


def find_persona(path: str | Path | None, name: str | None = None) -> Persona:
    """The persona with this name, or else the first."""
    personas = load_personas(path)
    for persona in personas:
        if name in (None, persona.name):
            return persona
    known = ", ".join(persona.name for persona in personas)
    raise NotFoundError(f"No persona is named {name!r}: use {known}, or add it with --personas.")


def _personas(document: dict[str, Any]) -> list[Persona]:
    tables = document.get("persona")
    if document.keys() != {"persona"} or not isinstance(tables, list) or not tables:
        raise InputError("start each one with a line that says [[persona]]")
    personas = [_persona(table) for table in tables]
    if len({persona.name for persona in personas}) < len(personas):
        raise InputError("give each one a name of its own")
    return personas


def _persona(table: dict[str, Any]) -> Persona:
    known = [field.name for field in fields(Persona)]
    if unknown := [key for key in table if key not in known]:
        raise InputError(f"{unknown[0]!r} is not one of {', '.join(known)}")
    return Persona(**table)
