"""A model's citation markers: parsed as it streams, and checked against what it was given."""

import re
from collections.abc import Sequence
from dataclasses import replace

from backscroll.messages import Source

_LONGEST_MARKER = 300
_OPENS_FENCE = re.compile(r"^[\s>]*(?:```|~~~)|```[\w+#-]*\s*$")  # also "Run: ```sh"
_MARGIN = re.compile(r"[\s>]*")
# Models that are asked for [^1] also write [1], [1, 2] and [^document:section].
_MARKER = re.compile(
    rf"(?P<space> ?)\[(?:\^(?P<named>[^\[\]\n`]{{1,{_LONGEST_MARKER}}})"
    r"|(?P<bare>\d{1,2}(?:, ?\d{1,2}){0,11}))\]"
)
_TOKEN = re.compile(rf"`+|~~~+|\n|{_MARKER.pattern}")
_OPEN_MARKER = rf"\[(?:\^[^\[\]\n`]{{0,{_LONGEST_MARKER}}}|[\d, ]{{0,48}})"
# An ending whose meaning the next chunk may change.
_UNDECIDED = re.compile(rf"(?:`+|~+| ?(?:{_OPEN_MARKER}\]){{0,12}}(?:{_OPEN_MARKER})?)\Z")


class Citations:
    """Feed it the chunks of a reply, and show what it returns.

    Good markers become `[1]`, `[2]`... in order of first use, and their sources gather in
    `sources`. Markers for anything else are dropped. Code is left alone.
    """

    def __init__(self, given: Sequence[Source]) -> None:
        """The prompt calls the first of `given` [^1]."""
        self._given = {f"{source.item}:{source.section}": source for source in reversed(given)}
        self._given |= {str(number): source for number, source in enumerate(given, start=1)}
        self._cited: dict[Source, Source] = {}
        self._held = ""
        self._line = ""  # what has been read of the current line
        self._code = ""  # the run of backticks or tildes that opened code
        self._fenced = False
        self._indented = False  # within a block of indented code
        self._after_blank = True

    @property
    def sources(self) -> list[Source]:
        return list(self._cited.values())

    def feed(self, chunk: str) -> str:
        text = self._held + chunk
        undecided = _UNDECIDED.search(text)
        end = undecided.start() if undecided else len(text)
        self._held = text[end:]
        return self._read(text, end)

    def close(self) -> str:
        """What was still held back when the reply ended."""
        text, self._held = self._held, ""
        return self._read(text, len(text))

    def cite(self, source: Source) -> str:
        numbered = replace(source, marker=str(len(self._cited) + 1))
        return f"[{self._cited.setdefault(source, numbered).marker}]"

    def _read(self, text: str, end: int) -> str:
        parts, position = [], 0
        for token in _TOKEN.finditer(text, 0, end):
            plain = text[position : token.start()]
            self._line += plain
            parts += [plain, self._translate(token)]
            self._line = "" if token[0] == "\n" else self._line + token[0]
            position = token.end()
        self._line += text[position:end]
        return "".join([*parts, text[position:end]])

    def _translate(self, token: re.Match[str]) -> str:
        if token[0] == "\n":
            self._end_line()
        elif token["space"] is None:
            self._toggle_code(token[0])
        elif not (self._code or self._is_indented_code(self._line + token[0])):
            return self._checked(token)
        return token[0]

    def _end_line(self) -> None:
        if self._line.strip():
            self._indented = self._is_indented_code(self._line)
        self._after_blank = not self._line.strip()
        self._fenced = self._fenced or bool(self._code and _OPENS_FENCE.search(self._line))
        if not self._fenced:
            self._code = ""  # so that one stray backtick cannot hide every later marker

    def _is_indented_code(self, line: str) -> bool:
        is_indented = re.match(r"(?: {4}|\t)(?!\s*(?:[-*+]|\d+\.) )", line)
        return bool(is_indented) and (self._after_blank or self._indented)

    def _toggle_code(self, run: str) -> None:
        """Whether it opened a fence shows only at the end of its line."""
        starts_line = _MARGIN.fullmatch(self._line)
        if self._fenced:
            if starts_line and run.startswith(self._code):
                self._code, self._fenced = "", False
        elif run == self._code:
            self._code = ""
        elif not self._code and (starts_line or run[0] == "`"):
            self._code = run

    def _checked(self, marker: re.Match[str]) -> str:
        following = marker.string[marker.end() : marker.end() + 1]
        is_index = not marker["space"] and re.search(r"\w\Z", self._line[-1:])
        if marker["bare"] and (not self._given or following == "("):
            return marker[0]  # nothing could be cited, or it is a link
        label = marker["named"] or marker["bare"]
        names = [label] if label in self._given else [n.strip(" ^") for n in label.split(",")]
        sources = [self._given[name] for name in names if name in self._given]
        if marker["bare"] and len(sources) < len(names) and (is_index or "0" in names):
            return marker[0]  # items[0], or the range [0, 1]
        markers = "".join(map(self.cite, dict.fromkeys(sources)))
        return marker["space"] + markers if markers or following == "[" else ""
