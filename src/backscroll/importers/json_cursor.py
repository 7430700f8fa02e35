"""Walks a JSON file too large to load, decoding one small value at a time.

Values go through the standard decoder, which accepts the half emoji that chat apps write and says
where a file is broken.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from backscroll.errors import InputError, TooLargeError
from backscroll.importers.files import File

MAX_VALUE_CHARACTERS = 200_000_000

_CHUNK = 1 << 18
_LONGEST_TOKEN = 64  # a failure this near the end of the buffer may only be a split number or word
_TOKEN = re.compile(r"[^\s\ufeff\x1a]")
# NaN is how pandas writes an empty cell, and no database stores it.
decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


class JsonCursor:
    def __init__(self, file: File, stream: TextIO) -> None:
        self._file, self._stream = file, stream
        self._buffer = ""
        self._at = 0
        self._line, self._counted = 1, 0  # the line on which offset `_counted` lies

    def peek(self) -> str:
        """The first character of what comes next; empty at the end of the file."""
        while not (token := _TOKEN.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._read_more():
                return ""
        self._at = token.start()
        return token.group()

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = decoder.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                is_open = error.msg.startswith("Unterminated") or self._near_end(error.pos)
                if is_open and self._read_more():
                    continue
                self._at = error.pos
                raise self._broken(cut_short=is_open) from None
            except (RecursionError, ValueError):
                raise self._broken(cut_short=False) from None
            if not (self._near_end(end) and self._read_more()):
                self._at = end
                return value

    def fields(self) -> Iterator[str]:
        """Step through an object. The caller must consume each key's value."""
        for _ in self._members("{", "}"):
            key = str(self.value())
            self._expect(":")
            yield key

    def elements(self) -> Iterator[None]:
        """Step through an array. The caller must consume each element."""
        return self._members("[", "]")

    def values(self) -> Iterator[Any]:
        return (self.value() for _ in self.elements())

    def records(self) -> Iterator[Any]:
        """The elements of a file that is an array, or else its top-level values."""
        while first := self.peek():
            yield from self.values() if first == "[" else [self.value()]

    def place(self) -> str:
        return self._file.place(self.line())

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._expect(",")
        self._at += 1

    def _expect(self, character: str) -> None:
        if (found := self.peek()) != character:
            raise self._broken(cut_short=not found)
        self._at += 1

    def _near_end(self, offset: int) -> bool:
        return len(self._buffer) - offset < _LONGEST_TOKEN

    def _read_more(self) -> bool:
        unread = len(self._buffer) - self._at
        if unread > MAX_VALUE_CHARACTERS:
            raise TooLargeError(
                f"{self.place()}: One entry is over the limit of "
                f"{MAX_VALUE_CHARACTERS:,} characters: remove it."
            )
        if more := self._stream.read(max(_CHUNK, unread)):  # doubling keeps retries linear
            self.line()
            self._buffer = self._buffer[self._at :] + more
            self._at = self._counted = 0
        return bool(more)

    def line(self) -> int:
        self._line += self._buffer.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _broken(self, *, cut_short: bool) -> InputError:
        cause = "is cut short or invalid" if cut_short else "is invalid"
        return InputError(f"{self.place()}: The JSON {cause} here: export or copy the file again.")


@contextmanager
def open_json(file: File) -> Iterator[JsonCursor]:
    with file.text() as stream:
        yield JsonCursor(file, stream)
