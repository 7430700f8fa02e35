"""Documents and their sections."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from backscroll.store import shelves, units
from backscroll.store.database import Row, Sql
from backscroll.store.shelves import Locked
from backscroll.store.units import Unit


class Cover(NamedTuple):
    """All of a document but its text."""

    id: str
    title: str
    tags: str
    dated: int | None
    origin: str | None
    digest: int
    sections: int
    chunks: int
    key: int = 0
    first_unit: int = 0

    @property
    def units(self) -> range:
        return range(self.first_unit, self.first_unit + self.chunks)


class SectionRow(NamedTuple):
    id: str
    heading: str | None
    page: int | None
    text: str


class Analysed(NamedTuple):
    cover: Cover
    sections: Sequence[SectionRow]
    chunks: Sequence[Unit]
    tags: Sequence[str]


_COVERS = f"SELECT {', '.join(Cover._fields)} FROM documents WHERE shelf = :shelf"
_SECTIONS = """SELECT id, heading, page, {text} FROM sections
               WHERE shelf = :shelf AND document = :document"""


def every(sql: Sql, shelf: int) -> list[Cover]:
    return sorted(Cover(*row) for row in sql.rows(_COVERS, shelf=shelf))


def by_id(sql: Sql, shelf: int, ids: Collection[str]) -> dict[str, Cover]:
    rows = sql.rows(f"{_COVERS} AND id IN :ids", shelf=shelf, ids=list(ids))
    return {cover.id: cover for cover in map(Cover._make, rows)}


def with_tags(sql: Sql, shelf: int, tags: Collection[str]) -> list[int]:
    query = "SELECT document FROM tagged WHERE shelf = :shelf AND tag IN :tags"
    return sql.column(query, shelf=shelf, tags=list(tags))


def sent_after(sql: Sql, files: Collection[int], seq: int) -> list[int]:
    """Those of a chat's file shelves whose message came after this one."""
    query = "SELECT key FROM shelves WHERE key IN :files AND parent_item > :seq"
    return sql.column(query, files=list(files), seq=seq)


def sections(sql: Sql, shelf: int, document: int) -> list[SectionRow]:
    query = _SECTIONS.format(text="text") + " ORDER BY ordinal"
    return [SectionRow(*row) for row in sql.rows(query, shelf=shelf, document=document)]


def stretch(
    sql: Sql, shelf: int, document: int, section: str, span: tuple[int, int]
) -> SectionRow | None:
    """A section, with only this much of its text."""
    text = "substr(text, CAST(:start AS INTEGER), CAST(:length AS INTEGER))"
    row = sql.row(
        _SECTIONS.format(text=text) + " AND id = :section",
        shelf=shelf,
        document=document,
        section=section,
        start=span[0] + 1,
        length=span[1] - span[0],
    )
    return SectionRow(*row) if row else None


def place_of(sql: Sql, shelf: int, chunk: int) -> tuple[Cover, str] | None:
    """A chunk's document, and the id of its section."""
    row = sql.row(
        f"""SELECT thread, d.{", d.".join(Cover._fields)}
            FROM units u JOIN documents d ON d.shelf = u.shelf AND key = item
            WHERE u.shelf = :shelf AND u.id = :chunk""",
        shelf=shelf,
        chunk=chunk,
    )
    return (Cover(*row[1:]), row[0]) if row else None


def totals(sql: Sql) -> list[Row]:
    """Each collection's id, documents and chunks. Files sent in chats are left out."""
    return sql.rows(
        """SELECT s.id, count(d.key), CAST(coalesce(sum(chunks), 0) AS BIGINT)
           FROM shelves s LEFT JOIN documents d ON d.shelf = s.key
           WHERE kind = 'collection' AND parent IS NULL GROUP BY s.id"""
    )


def places(sql: Sql) -> list[Row]:
    """Every collection's key and id, with the conversation and message of a chat's files."""
    return sql.rows(
        """SELECT s.key, s.id, chat.id, m.id FROM shelves s
           LEFT JOIN shelves chat ON chat.key = s.parent
           LEFT JOIN messages m ON m.shelf = s.parent AND m.seq = s.parent_item
           WHERE s.kind = 'collection' ORDER BY s.key"""
    )


def write(sql: Sql, shelf: Locked, batch: Sequence[Analysed], replaced: Sequence[Cover]) -> None:
    """Store documents in place of others. A chunk whose text is unchanged keeps its vector."""
    keys = shelves.advance(sql, shelf, len(batch))
    spans = units.write(sql, shelf, [each.chunks for each in batch], keys)
    if replaced:
        units.carry_vectors(sql, shelf, [cover.units for cover in replaced], spans)
        delete(sql, shelf, replaced)
    covers, texts, tagged = [], [], []
    for (cover, parts, _, tags), key, span in zip(batch, keys, spans, strict=True):
        covers.append((shelf.key, *cover._replace(key=key, first_unit=span.start)))
        texts += [(shelf.key, key, ordinal, *part) for ordinal, part in enumerate(parts)]
        tagged += [(shelf.key, key, tag) for tag in tags]
    sql.insert("documents", ("shelf", *Cover._fields), covers)
    sql.insert("sections", ("shelf", "document", "ordinal", *SectionRow._fields), texts)
    sql.insert("tagged", ("shelf", "document", "tag"), tagged)


def delete(sql: Sql, shelf: Locked, covers: Sequence[Cover]) -> None:
    units.remove(sql, shelf, [cover.units for cover in covers])
    query = "DELETE FROM documents WHERE shelf = :shelf AND key IN :keys"
    sql.run(query, shelf=shelf.key, keys=[cover.key for cover in covers])
