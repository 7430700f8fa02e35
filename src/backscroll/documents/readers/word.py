"""Word documents (DOCX), whose headings are paragraph styles."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from backscroll.documents.readers.outline import Outline
from backscroll.errors import BackscrollError, InputError, TooLargeError

MAX_TAGS = 2_000_000  # some thousands of pages. Parsing costs by the tag, not by the byte
MAX_UNPACKED_BYTES = 300_000_000

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # how both encrypted and pre-2007 Word files start
# Text boxes are stored twice, and text that was moved stays in its old place as well.
_RUNS = ".//w:r[not(ancestor::*[local-name()='Fallback'] or ancestor::w:moveFrom)]"


def read(data: bytes) -> Outline:
    if data.startswith(_COMPOUND_FILE):
        raise InputError("It is encrypted or in Word's old format: save it as a plain DOCX.")
    try:
        _check_size(data)
        return _outline(docx.Document(BytesIO(data)))
    except BackscrollError:
        raise
    except Exception as error:  # zip, zlib, XML and python-docx share no narrower base
        raise InputError("It is broken or not a DOCX file: save it again from Word.") from error


def _check_size(data: bytes) -> None:
    archive = ZipFile(BytesIO(data))
    entries = archive.infolist()
    markup = (archive.read(e) for e in entries if e.filename.endswith((".xml", ".rels")))
    if (
        sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES
        or sum(xml.count(b"<") - xml.count(b"</") for xml in markup) > MAX_TAGS
    ):
        raise TooLargeError("It is too large once unpacked: split it.")


def _outline(document: Any) -> Outline:
    outline = Outline()
    outline.title = document.core_properties.title.strip()
    levels = {style.style_id: _level(style) for style in document.styles if style.type == 1}
    for block in _blocks(document.element.body):
        if block.tag == qn("w:tbl"):
            outline.paragraph("\n".join(map(_row, block.tr_lst)))
        elif (level := levels.get(block.style)) is not None:
            outline.heading(_text(block), level)
        else:
            outline.paragraph(_text(block))
    if notes := "\n\n".join(_notes(document)).strip():
        title = outline.title
        outline.heading("Notes", 1)
        outline.title = title  # a first heading would otherwise pass for one
        outline.paragraph(notes)
    return outline


def _notes(document: Any) -> Iterator[str]:
    for link in document.part.rels.values():
        if link.reltype in (RELATIONSHIP_TYPE.FOOTNOTES, RELATIONSHIP_TYPE.ENDNOTES):
            yield from map(_text, _blocks(parse_xml(link.target_part.blob)))


def _blocks(parent: Any) -> Iterator[Any]:
    """Paragraphs and tables, also those inside content controls and tracked insertions."""
    for child in parent:
        if child.tag in (qn("w:p"), qn("w:tbl")):
            yield child
        else:
            yield from _blocks(child)


def _level(style: Any) -> int | None:
    """Built-in styles keep their English names in the file, in every language of Word."""
    for candidate in filter(None, (style, style.base_style)):
        if match := re.fullmatch(r"Title|Heading (\d)", candidate.name or "", re.I):
            return int(match[1] or 0)
    return None


def _row(row: Any) -> str:
    return " | ".join(" ".join(map(_text, _blocks(cell))) for cell in row.tc_lst)


def _text(block: Any) -> str:
    if block.tag == qn("w:tbl"):
        return "; ".join(map(_row, block.tr_lst))
    return "".join(run.text for run in block.xpath(_RUNS))
