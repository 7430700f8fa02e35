"""Documents to the store's rows, and back."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal

from pydantic import TypeAdapter

from backscroll.documents import chunks
from backscroll.documents.model import Document, DocumentInfo, Origin, Passage, Section
from backscroll.messages import from_micros, to_micros
from backscroll.store import Sql, answers, documents
from backscroll.store.database import digest
from backscroll.store.documents import Analysed, Cover, SectionRow
from backscroll.store.shelves import Locked, Shelf
from backscroll.store.units import Unit
from backscroll.text.terms import term_ids

Outcome = Literal["added", "updated", "unchanged"]

UNDATED = 0  # as the time of a unit

_ORIGIN = TypeAdapter(Origin)


def analyse(document: Document) -> Analysed:
    """The slow part of adding, which needs no transaction."""
    sections = [SectionRow(s.id, s.heading, s.page, s.text) for s in document.sections]
    units = list(_units(document))
    cover = Cover(
        id=document.id,
        title=document.title,
        tags=json.dumps(document.tags),
        dated=to_micros(document.date) if document.date else None,
        origin=_ORIGIN.dump_json(document.origin).decode() if document.origin else None,
        digest=digest(json.dumps(sections)),
        sections=len(sections),
        chunks=len(units),
    )
    return Analysed(cover, sections, units, document.tags)


def _units(document: Document) -> Iterator[Unit]:
    date = to_micros(document.date) if document.date else UNDATED
    for section in document.sections:
        label = chunks.label(document.title, section.heading)
        for start, stop in chunks.split(section.text, label):
            text = chunks.labelled(section.text[start:stop], label)
            yield Unit(
                start=start,
                stop=stop,
                sent_at=date,
                sender=None,
                name=None,
                thread=section.id,
                role=None,
                traits=0,
                digest=digest(text),
                terms=term_ids(text).tobytes(),
                text=text,
            )


def save(sql: Sql, shelf: Locked, batch: Sequence[Analysed]) -> dict[str, Outcome]:
    """Write what differs from the stored. Of two documents with one id, the later counts."""
    new = {each.cover.id: each for each in batch}
    old = documents.by_id(sql, shelf.key, new)
    outcomes = {id: _outcome(old.get(id), each.cover) for id, each in new.items()}
    if changed := [id for id in new if outcomes[id] != "unchanged"]:
        documents.write(
            sql, shelf, [new[id] for id in changed], [old[i] for i in changed if i in old]
        )
    if "updated" in outcomes.values():
        answers.clear(sql)  # they may repeat words that are now gone
    return outcomes


def _outcome(old: Cover | None, new: Cover) -> Outcome:
    if old is None:
        return "added"
    return "unchanged" if old._replace(key=0, first_unit=0) == new else "updated"


def load(sql: Sql, shelf: int, cover: Cover) -> Document:
    return Document(
        id=cover.id,
        title=cover.title,
        tags=json.loads(cover.tags),
        date=_date(cover),
        origin=origin(cover),
        sections=[Section(**row._asdict()) for row in documents.sections(sql, shelf, cover.key)],
    )


def info(cover: Cover, collection: str) -> DocumentInfo:
    return DocumentInfo(
        collection=collection,
        id=cover.id,
        title=cover.title,
        tags=tuple(json.loads(cover.tags)),
        date=_date(cover),
        sections=cover.sections,
        chunks=cover.chunks,
    )


def _date(cover: Cover) -> datetime | None:
    return None if cover.dated is None else from_micros(cover.dated)


def origin(cover: Cover) -> Origin | None:
    return _ORIGIN.validate_json(cover.origin) if cover.origin else None


def passage(
    sql: Sql, shelf: Shelf, cover: Cover, section: str, span: tuple[int, int]
) -> Passage | None:
    if not (found := documents.stretch(sql, shelf.key, cover.key, section, span)):
        return None
    return Passage(
        collection=shelf.id,
        document_id=cover.id,
        section_id=found.id,
        title=cover.title,
        heading=found.heading,
        page=found.page,
        text=found.text,
        span=(span[0], span[0] + len(found.text)),
    )
