"""Markdown, with a title, tags and a date from its front matter."""

import re

import yaml
from markdown_it import MarkdownIt

from backscroll.documents.model import check_length
from backscroll.documents.readers.outline import Outline
from backscroll.documents.readers.plain import decoded

_FRONT_MATTER = re.compile(r"\s*--- *\n(.{0,10000}?)\n(?:---|\.\.\.) *(?:\n|$)", re.S)
_BLOCKS = MarkdownIt().disable("inline")  # only headings need their inline markup parsed
_INLINE = MarkdownIt()


def read(data: bytes) -> Outline:
    outline = Outline()
    text = _read_front_matter(decoded(data), outline)
    check_length(len(text))  # before the parser spends minutes on it
    lines, tokens, done = text.split("\n"), _BLOCKS.parse(text), 0
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            outline.paragraph("\n".join(lines[done : token.map[0]]))
            outline.heading(_without_markup(tokens[index + 1].content), int(token.tag[1]))
            done = token.map[1]
    outline.paragraph("\n".join(lines[done:]))
    return outline


def _read_front_matter(text: str, outline: Outline) -> str:
    """Returns the rest. What only looks like front matter stays text."""
    if not (match := _FRONT_MATTER.match(text)):
        return text
    try:
        fields = yaml.load(match[1], yaml.BaseLoader)  # builds only strings, lists and dicts
    except (yaml.YAMLError, RecursionError):
        return text
    if not isinstance(fields, dict):
        return text
    strings = {key.lower(): value for key, value in fields.items() if isinstance(value, str)}
    outline.title = strings.get("title", "").strip()
    outline.set_date(strings.get("date", ""))
    outline.paragraph(strings.get("description", ""))
    tags = fields.get("tags")
    tags = tags if isinstance(tags, list) else strings.get("tags", "").split(",")
    outline.tags = [tag for tag in tags if isinstance(tag, str) and tag.strip()]
    return text[match.end() :]


def _without_markup(heading: str) -> str:
    children = _INLINE.parseInline(heading)[0].children or []
    return "".join(
        " " if child.type == "softbreak" else child.content
        for child in children
        if child.type not in ("html_inline", "image")
    )
