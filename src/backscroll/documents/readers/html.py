"""HTML: what a reader sees of the page, without its menus."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from backscroll.documents.readers.outline import Outline
from backscroll.documents.readers.plain import decoded

_UNSEEN = (
    "script, style, template, noscript, svg, nav, body > footer, [hidden], [role=navigation], "
    "[role=search], a.headerlink, .navheader, .navfooter"
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_PARAGRAPHS = ("p", "table", "ul", "ol", "dl", "blockquote", "section", "article", "figure", "hr")
_LINES = ("div", "br", "li", "tr", "dt", "dd", "caption", "header", "footer", "aside", "summary")
_BREAKS = dict.fromkeys(_PARAGRAPHS, "\n\n") | dict.fromkeys(_LINES, "\n")


def read(data: bytes) -> Outline:
    page = LexborHTMLParser(decoded(data))
    outline = _described(page)
    for node in reversed(page.css(_UNSEEN)):  # inner ones first, while they still exist
        node.decompose()
    text: list[str] = []
    mains = page.css("main") or page.css("[role=main]")
    for part in _walk(mains[0] if len(mains) == 1 else page.body):
        if isinstance(part, str):
            text.append(part)
            continue
        outline.paragraph(_tidied(text))
        text.clear()
        if part.tag in _HEADINGS:
            outline.heading(part.text(), _HEADINGS[part.tag])
        else:
            outline.paragraph(part.text())
    outline.paragraph(_tidied(text))
    return outline


def _described(page: LexborHTMLParser) -> Outline:
    outline = Outline()
    if title := page.css_first("head > title"):
        outline.title = " ".join(title.text().split())
    if date := page.css_first("meta[name=date], meta[property='article:published_time']"):
        outline.set_date(date.attributes.get("content") or "")
    return outline


def _walk(root: LexborNode | None) -> Iterator[str | LexborNode]:
    """Text, and whole headings and code blocks. No recursion: unclosed tags nest without end."""
    stack: list[str | LexborNode] = [root] if root else []
    while stack:
        node = stack.pop()
        if isinstance(node, str) or node.tag in _HEADINGS or node.tag == "pre":
            yield node
        elif node.is_text_node:
            yield re.sub(r"\s+", " ", node.text_content or "")
        elif node.is_element_node:
            before = " | " if node.tag in ("td", "th") else _BREAKS.get(node.tag or "", "")
            after = "" if node.tag in ("br", "li", "tr", "dt", "td", "th") else before
            stack += [after, *reversed(list(node.iter(include_text=True))), before]


def _tidied(parts: list[str]) -> str:
    lines = (" ".join(line.split()).strip("| ") for line in "".join(parts).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))
