"""PDF: pages, cut where the bookmarks say that a heading starts."""

import re
import threading
from collections import Counter, defaultdict
from contextlib import closing
from math import prod

import pypdfium2 as pdfium

from backscroll.documents.model import check_length
from backscroll.documents.readers.outline import Outline
from backscroll.errors import InputError

_PDFIUM = threading.Lock()  # PDFium is not thread-safe, even across documents
_LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_SOFT_HYPHENS = re.compile("[\x02\xad\ufffe]")  # PDFium's marks for a word broken across lines
_CONTENTS_LINE = re.compile(r"(?:\. ?){6}\s*[\divx]+$")
_FILE_NAME = re.compile(r"^untitled|^microsoft word - |\.\w{3,4}$", re.I)
_STAMP_LENGTH = 80  # characters
_SCAN_PIXELS = 400_000  # a page at 72 dpi has more, and a logo fewer
_CHAPTERS = 3  # the deepest level of bookmark that may be one

Bookmarks = dict[int, list[tuple[str, int]]]  # headings and their levels, by page index


def read(data: bytes) -> Outline:
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(data)) as pdf:
            pages, bookmarks = _pages(pdf), _bookmarks(pdf)
            scanned = [at + 1 for at, lines in enumerate(pages) if _is_scan(pdf, at, lines)]
            title, date = (pdf.get_metadata_value(key).strip() for key in ("Title", "CreationDate"))
    except (pdfium.PdfiumError, UnicodeError) as error:
        if getattr(error, "err_code", None) in _LOCKED:
            raise InputError("It is encrypted: save a copy without the password.") from error
        raise InputError("It is broken or not a PDF: download or export it again.") from error
    pages = _without_margins(pages)
    wordings = {_letters(line) for page in pages for line in page} - {""}
    if not wordings or (len(wordings) == 1 and len(scanned) == len(pages)):  # a scanner's stamp
        raise InputError("It has no text and may be scanned: run OCR on it first (ocrmypdf).")
    outline = Outline()
    outline.warning = _scan_warning(scanned) if scanned else ""
    outline.title = "" if _FILE_NAME.search(title) else title
    outline.set_date(date.removeprefix("D:")[:8])
    begun: set[str] = set()  # a chapter's title at the top of its later pages is a running head
    for index, lines in enumerate(pages):
        starting = {_letters(heading) for heading, _ in bookmarks[index]}
        has_head = len(lines) > 1 and _letters(lines[0]) in begun - starting - {""}
        begun |= {_letters(heading) for heading, level in bookmarks[index] if level <= _CHAPTERS}
        outline.page(index + 1)
        _add_page(outline, lines[has_head:], bookmarks[index])
    return outline


def _pages(pdf: pdfium.PdfDocument) -> list[list[str]]:
    pages, length = [], 0
    for page in pdf:
        with closing(page), closing(page.get_textpage()) as layer:
            text = _SOFT_HYPHENS.sub("", layer.get_text_range()).translate(_LIGATURES)
        check_length(length := length + len(text))
        pages.append([line.strip() for line in text.splitlines() if line.strip()])
    return pages


def _is_scan(pdf: pdfium.PdfDocument, index: int, lines: list[str]) -> bool:
    """A large picture, with no more text than a stamp or a page number."""
    if sum(map(len, lines)) > _STAMP_LENGTH:
        return False
    with closing(pdf[index]) as page:
        images = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])
        return sum(prod(image.get_px_size()) for image in images) >= _SCAN_PIXELS


def _scan_warning(pages: list[int]) -> str:
    listed = ", ".join(map(str, pages[:10])) + (f" and {len(pages) - 10} more" * (len(pages) > 10))
    return f"Pages that look scanned were not read ({listed}): run OCR on it (ocrmypdf)."


def _bookmarks(pdf: pdfium.PdfDocument) -> Bookmarks:
    bookmarks: Bookmarks = defaultdict(list)
    for bookmark in pdf.get_toc():
        if (target := bookmark.get_dest()) and (index := target.get_index()) is not None:
            bookmarks[index].append((bookmark.get_title(), bookmark.level + 1))
    return bookmarks


def _without_margins(pages: list[list[str]]) -> list[list[str]]:
    """Drop running heads and page numbers: first or last lines that recur, counting up or not."""
    shapes = [
        {(at, shape) for at in (0, -1) for line in lines[at:][:1] for shape in _shapes(line, index)}
        for index, lines in enumerate(pages)
    ]
    counts = Counter(shape for page in shapes for shape in page)
    often = max(4, len(pages) // 3)
    margins = [{at for at, shape in page if counts[at, shape] >= often} for page in shapes]
    return [
        lines[0 in margin : -1 if -1 in margin else None] if len(lines) > 2 else lines
        for lines, margin in zip(pages, margins, strict=True)
    ]


def _shapes(line: str, page_index: int) -> list[str]:
    """The line itself, and the line with one number counted from the page it is on."""
    return [line] + [
        f"{line[: number.start()]}<{int(number[0]) - page_index}>{line[number.end() :]}"
        for number in list(re.finditer(r"\b\d{1,4}\b", line))[-3:]
    ]


def _add_page(outline: Outline, lines: list[str], headings: list[tuple[str, int]]) -> None:
    lines = [line for line in lines if not _CONTENTS_LINE.search(line)]
    for heading, level in headings:
        at = _heading_line(lines, heading)
        outline.paragraph("\n".join(lines[:at]))
        outline.heading(heading, level)
        lines = lines[at:]
    outline.paragraph("\n".join(lines))


def _heading_line(lines: list[str], heading: str) -> int:
    """Where a heading starts, whatever its numbering, and even if it wraps. Else the top."""
    wanted = _letters(heading)
    for at, line in enumerate(map(_letters, lines)):
        if line and (line == wanted or (len(line) > 25 and wanted.startswith(line))):
            return at
    return 0


def _letters(text: str) -> str:
    return re.sub(r"^[A-Z][.\d]* |[\W\d_]", "", text).casefold()
