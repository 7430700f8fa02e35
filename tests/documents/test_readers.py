import gzip
from datetime import UTC, datetime

import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st

from backscroll.documents import readers
from backscroll.errors import InputError, TooLargeError
from tests.documents.samples import SCAN, pdf, word_file

MARKDOWN = """---
title: Café guide
tags: [Coffee, how-to]
date: 2024-03-01
---
Read this first.

# Brewing
## *Water*
Heat it to 93 °C.

```sh
# not a heading
```
## Grind
Medium, like crème sugar.
"""


def outline(data, name):
    return [(s.heading, s.page, s.text) for s in readers.read(data, name).sections]


def test_markdown_keeps_headings_code_and_front_matter():
    document = readers.read(MARKDOWN.encode(), "guide.md")
    assert (document.title, document.tags) == ("Café guide", ("coffee", "how-to"))
    assert document.date == datetime(2024, 3, 1, tzinfo=UTC)
    assert [(s.id, s.heading) for s in document.sections] == [
        ("top", None),
        ("water", "Brewing > Water"),
        ("grind", "Brewing > Grind"),
    ]
    assert "# not a heading" in document.sections[1].text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    saved = MARKDOWN.replace("\n", "\r\n").encode(encoding)
    assert readers.read(saved, "guide.md") == readers.read(MARKDOWN.encode(), "guide.md")


def test_headings_without_text_are_not_lost():
    found = outline(b"# Plan\n## Buy milk\n## Call Ana\n", "plan.md")
    assert [text for *_, text in found] == ["Buy milk", "Call Ana"]


def test_repeated_headings_get_their_own_ids():
    sections = readers.read(b"## Notes\na\n## Notes\nb\n## Notes 2\nc", "a.md").sections
    assert [section.id for section in sections] == ["notes", "notes.2", "notes-2"]


def test_text_is_cut_at_underlined_headings_even_when_gzipped():
    data = gzip.compress(b"Guide\n=====\nHello.\n\nSetup\n-----\nPlug it in.\n")
    assert outline(data, "guide.txt.gz") == [(None, None, "Hello."), ("Setup", None, "Plug it in.")]


def test_text_saved_from_a_terminal_loses_its_colours():
    assert outline(b"\x1b[32mAll\x1b[0m is well.", "log.txt") == [(None, None, "All is well.")]


def test_html_keeps_what_a_reader_sees():
    page = b"""<title>Oven</title><style>p {}</style><nav>Home</nav><script>spy()</script>
        <h2>Heat<a class=headerlink>#</a></h2><p>Pre<b>heat</b> &amp;
        wait.<ul><li>one<li>two</ul><table><tr><td>Bread<td>220</table><pre>a\n  b</pre>"""
    assert readers.read(page, "oven.HTML").title == "Oven"
    assert outline(page, "oven.html") == [
        ("Heat", None, "Preheat & wait.\n\none\ntwo\n\nBread | 220\n\na\n  b")
    ]


def test_html_pages_joined_into_one_file_are_all_read():
    assert outline(b"<main><p>One.</main><main><p>Two.</main>", "a.html")[0][2].count(".") == 2


def test_html_that_never_closes_its_tags():
    assert outline(b"<div>" * 3000 + b"deep", "a.html") == [(None, None, "deep")]


def test_word_keeps_headings_and_tables_in_order():
    def build(file):
        file.add_heading("Handbook", 0)
        file.add_heading("Leave", 1)
        file.add_paragraph("Ask a week ahead.")
        cells = file.add_table(1, 2).rows[0].cells
        cells[0].text, cells[1].text = "Annual", "25 days"
        file.add_heading("Pay", 1)
        file.add_paragraph("Monthly.")

    data = word_file(build)
    assert readers.read(data, "h.docx").title == "Handbook"
    assert outline(data, "h.docx") == [
        ("Leave", None, "Ask a week ahead.\n\nAnnual | 25 days"),
        ("Pay", None, "Monthly."),
    ]


def with_footnotes(xml):
    def build(file):
        file.add_paragraph("Leave is paid.")
        blob = f"<w:footnotes {nsdecls('w')}><w:footnote>{xml}</w:footnote></w:footnotes>".encode()
        part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, blob)
        file.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)

    return word_file(build)


def test_word_keeps_footnotes():
    data = with_footnotes("<w:p><w:r><w:t>Not for interns.</w:t></w:r></w:p>")
    assert outline(data, "h.docx")[1:] == [("Notes", None, "Not for interns.")]


def test_a_small_word_file_with_millions_of_tags_is_refused():
    with pytest.raises(TooLargeError):
        readers.read(with_footnotes("<w:p/>" * 2_000_000), "h.docx")


@pytest.mark.parametrize("unit", ["A paragraph of some words.\n\n", "word ", "字"])
def test_a_long_text_without_headings_makes_several_sections(unit):
    text = unit * (15_000 // len(unit))
    sections = readers.read(text.encode(), "book.txt").sections
    assert [section.id for section in sections] == ["top", "top.2", "top.3"]
    assert sum(section.text.count(unit.strip()) for section in sections) == text.count(unit)


def test_pdf_sections_know_their_page_and_bookmark():
    data = pdf(["# Setup", "Unpack it."], [], ["Plug it in.", "# Care", "Wipe it."], title="Oven")
    assert readers.read(data, "x.pdf").title == "Oven"
    assert outline(data, "x.pdf") == [
        ("Setup", 1, "Setup\nUnpack it."),
        ("Setup", 3, "Plug it in."),
        ("Care", 3, "Care\nWipe it."),
    ]


def test_pdf_chapter_titles_atop_later_pages_are_dropped():
    data = pdf(["# Care", "Wipe it."], ["Care", "Dry it."], ["# Care", "Oil it."])
    texts = [text for *_, text in outline(data, "x.pdf")]
    assert texts[1] == "Dry it."
    assert "Oil it." in texts[2]


def test_pdf_running_heads_are_dropped_but_figures_are_not():
    pages = [
        [f"About {word}.", f"Total: {len(word) ** 3}"]
        for word in ["a", "bb", "ccc", "dddd", "eeeee"]
    ]
    found = outline(pdf(*pages, header="Oven manual, page"), "x.pdf")
    assert [text for *_, text in found] == ["\n".join(lines) for lines in pages]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("scan.pdf", pdf([], []), "scanned"),
        ("stamped.pdf", pdf(*[[SCAN, "Scanned with an app"]] * 2), "scanned"),
        ("locked.pdf", pdf(["Secret."], password="pw"), "encrypted"),
        ("cut.pdf", pdf(["Hello."])[:200], "broken"),
        ("locked.docx", b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted"),
        ("cut.docx", word_file(lambda file: file.add_paragraph("Hi"))[:900], "broken"),
        ("cut.txt.gz", gzip.compress(b"words " * 99)[:20], "broken"),
        ("photo.txt", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9 + bytes(99), "not text"),
        ("empty.md", b" \n", "no text"),
        ("slides.pptx", b"PK", "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_refused_with_its_cause(name, data, cause):
    with pytest.raises(InputError, match=cause):
        readers.read(data, name)


def test_the_size_limit_holds_after_unpacking(monkeypatch):
    monkeypatch.setattr(readers, "MAX_FILE_BYTES", 1000)
    with pytest.raises(TooLargeError):
        readers.read(gzip.compress(b"a" * 5000), "big.txt.gz")


markup = st.lists(
    st.sampled_from(["# ", "---\n", "\n", "a", "tags: ", "[", "```", "<h1>", "<td>", "===\n", "é"])
).map(lambda parts: "".join(parts).encode())


@given(st.binary() | markup, st.sampled_from(sorted(readers.SUFFIXES)))
def test_any_bytes_give_text_or_a_clear_error(data, suffix):
    try:
        document = readers.read(data, f"file{suffix}")
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert document.sections
