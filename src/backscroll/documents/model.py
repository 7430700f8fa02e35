"""A document as it is added, and a passage as it is found."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import blake2b

from backscroll.errors import InputError, TooLargeError
from backscroll.messages import Source, as_utc, checked_id, checked_ids, clean

DEFAULT_COLLECTION = "default"
MAX_CHARACTERS = 20_000_000
MAX_TITLE_LENGTH = 300
MAX_PAGE = 1_000_000


@dataclass(slots=True, kw_only=True)
class Section:
    """The part of a document that a citation names: what is under one heading, on one page."""

    id: str
    text: str
    heading: str | None = None
    page: int | None = None  # from 1, as a PDF viewer counts

    def __post_init__(self) -> None:
        checked_id(self.id, "section")
        self.text = _string(self.text, "section's text")
        if self.heading is not None:
            self.heading = _line(self.heading, "heading") or None
        if self.page is not None and not (type(self.page) is int and 1 <= self.page <= MAX_PAGE):
            raise InputError(f"A page is a number from 1 to {MAX_PAGE:,}, not {self.page!r}.")


@dataclass(frozen=True, slots=True, kw_only=True)
class Origin:
    """The file that a document was read from, and what was said about it then."""

    path: str
    digest: str
    title: str | None = None
    tags: tuple[str, ...] = ()
    date: datetime | None = None


@dataclass(slots=True, kw_only=True)
class Document:
    id: str
    sections: Sequence[Section]
    title: str = ""
    tags: Sequence[str] = ()
    date: datetime | None = None
    origin: Origin | None = None

    def __post_init__(self) -> None:
        checked_id(self.id, "document")
        self.title = _line(self.title, "title")
        self.tags = checked_tags(self.tags)
        self.date = None if self.date is None else as_utc(self.date)
        self.sections = (
            list(self.sections) if isinstance(self.sections, Iterable) else [self.sections]
        )
        if not all(isinstance(section, Section) for section in self.sections):
            raise InputError("A document's sections must be a list of Section objects.")
        for id, count in Counter(section.id for section in self.sections).most_common(1):
            if count > 1:
                raise InputError(f"{self.id!r} has two sections with the id {id!r}: rename one.")
        check_length(sum(len(section.text) for section in self.sections))


@dataclass(frozen=True, slots=True, kw_only=True)
class DocumentInfo:
    collection: str
    id: str
    title: str
    tags: tuple[str, ...]
    date: datetime | None
    sections: int
    chunks: int


@dataclass(frozen=True, slots=True, kw_only=True)
class CollectionInfo:
    id: str
    documents: int
    chunks: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Filed:
    """A document and its place: a collection, which for a chat's file hangs on a message."""

    document: Document
    collection: str
    conversation: str | None = None
    message: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Passage:
    """A stretch of one section: a chunk, or neighbouring chunks that were found together."""

    collection: str
    document_id: str
    section_id: str
    title: str
    heading: str | None = None
    page: int | None = None
    text: str
    span: tuple[int, int]  # where `text` is in the section
    score: float = 0.0
    similarity: float | None = None  # cosine to the question; None until the chunk is embedded
    signals: Mapping[str, float] = field(default_factory=dict)  # what the score is made of

    @property
    def location(self) -> str:
        """Where a person would look: "Manual, Setup > Power, p. 12"."""
        heading = self.heading if self.heading != self.title else None
        parts = (self.title or self.document_id, heading, self.page and f"p. {self.page}")
        return ", ".join(part for part in parts if part)

    def source(self, marker: str | None = None) -> Source:
        """What a reply that cites this passage stores."""
        return Source(
            kind="passage",
            shelf=self.collection,
            item=self.document_id,
            section=self.section_id,
            span=self.span,
            digest=blake2b(self.text.encode(), digest_size=4).hexdigest(),
            marker=marker,
        )


def checked_tags(tags: Sequence[str]) -> tuple[str, ...]:
    """Tags ignore case and order."""
    return tuple(sorted({tag.strip().casefold() for tag in checked_ids(tags, "tag")}))


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise TooLargeError(f"It is over the limit of {MAX_CHARACTERS:,} characters: split it.")


def _string(text: str, what: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"A {what} must be a string, not {type(text).__name__}.")
    return clean(text)


def _line(text: str, what: str) -> str:
    return " ".join(_string(text, what).split())[:MAX_TITLE_LENGTH].rstrip()
