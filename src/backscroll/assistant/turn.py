"""One turn of the pipeline: what was prepared for the model, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from backscroll.assistant.intent import Intent
from backscroll.assistant.quotes import Quote, with_sources
from backscroll.context import Context, Material
from backscroll.documents import Passage
from backscroll.messages import Message, Source


@dataclass(frozen=True, slots=True)
class Answer:
    """Words and references, as they are stored."""

    words: str
    sources: Sequence[Source] = ()
    cached: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    intent: Intent
    material: Material
    context: Context
    evidence: Answer | None  # the answer that needs no model; None if the model is to write one
    answering: Message | None = None  # None for a bare text, whose reply is not stored
    citable: Sequence[Source] = ()  # the prompt calls the first [^1]
    collections: Sequence[str] = ()
    passages: Sequence[Passage] = ()  # those in the prompt
    turn_type: str | None = None
    rewrite: str | None = None
    documents_version: str = ""
    optional: bool = False  # the model may decline to speak

    @property
    def messages(self) -> list[dict[str, str]]:
        """The exact prompt."""
        return self.context.messages

    @property
    def system(self) -> str:
        """The system message alone, for callers that send the other messages themselves."""
        first = self.messages[0]
        return first["content"] if first["role"] == "system" else ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    words: str  # with markers such as [1]
    quotes: Sequence[Quote]
    message: Message | None  # None if the question was a bare text
    turn: Turn
    cached: bool = False

    @property
    def text(self) -> str:
        """What to show: the words, then the source list."""
        return with_sources(self.words, self.quotes)

    @property
    def sources(self) -> list[Source]:
        return [quote.source for quote in self.quotes]

    def __str__(self) -> str:
        return self.text
