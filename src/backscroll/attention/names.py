"""Whose names a message holds, and how each is used."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cached_property

import regex

from backscroll.text.terms import terms

SPACED_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]"  # of a script with spaces

# Chat handles hold punctuation, as in `ana_1`, `jean-luc`, `bo|away` and `|cy|`.
_WORD = regex.compile(rf"@?(?:{SPACED_LETTER}+(?:[-.@|^`\[]{SPACED_LETTER}+)*|\w+)", regex.VERSION1)
_LINK = regex.compile(r"(?<=://)[!-~]+")  # past its scheme: `github.com/ana` calls nobody
_CALL = regex.compile(r"[|\]^`}*]*\s*[:,;>،、，：]")
_CAPITALISED = regex.compile(r"(?<=[\w,] )\p{Lu}\p{Ll}+\b")  # in mid-sentence
_DECORATION = regex.compile(r"^[\W_]+|[\W\d_]+$")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]")
_LONGEST_NAME = 4  # in words
_EVERYONE = frozenset({"@all", "@channel", "@everyone", "@here"})
_ALSO_WORDS = regex.compile(
    "art|bill|chase|dawn|drew|frank|grace|grant|guy|hope|joy|mark|max|may|pat|ray|rich|rob|rose"
    "|sue|summer|will"
)


class Use(IntEnum):
    """How a name is used, from the weakest sign that its owner is meant to the strongest."""

    NONE = 0
    INSIDE = 1  # "I told ana so"
    LAST = 2  # "thanks ana"
    FIRST = 3  # "ana try again"
    CALLED = 4  # "ana: try again"
    TAGGED = 5  # "ask @ana"


class Wording:
    """A text's words, folded as names are."""

    def __init__(self, text: str) -> None:
        self._original, self.text = text, text.casefold()
        self.words: list[str] = _WORD.findall(
            _LINK.sub("", self.text) if "://" in text else self.text
        )
        first = _WORD.search(self.text)
        self.opens_with_call = bool(first and _CALL.match(self.text, first.end()))

    @property
    def calls_everyone(self) -> bool:
        return not _EVERYONE.isdisjoint(self.words)

    def is_plain_word(self, word: str) -> bool:
        """As in "Will it build?" and "mark it done", but not in "ask Will"."""
        return bool(_ALSO_WORDS.fullmatch(word) or not terms(word)) and word not in self.proper

    @cached_property
    def proper(self) -> set[str]:
        return {word.casefold() for word in _CAPITALISED.findall(self._original)}

    @cached_property
    def as_typed(self) -> set[str]:
        return {word.lstrip("@") for word in _WORD.findall(self._original)}

    def use(self, start: int, stop: int) -> Use:
        """The use of a name that spans these words."""
        if self.words[start].startswith("@"):
            return Use.TAGGED
        if start == 0:
            end = self.text.find(self.words[stop - 1]) + len(self.words[stop - 1])
            if _CALL.match(self.text, end):
                return Use.CALLED
        if stop == start + 1 and self.is_plain_word(self.words[start]):
            return Use.NONE
        if start == 0:
            return Use.FIRST
        return Use.LAST if stop == len(self.words) else Use.INSIDE


class Directory:
    """Finds people by id, display name or first name, in time that grows only with the text."""

    def __init__(self, people: Iterable[tuple[str, str | None]]) -> None:
        self._people: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for person, name in people:
            for spelling in _spellings(person, name):
                self._people[spelling].add(person)
        self._openers = {spelling[0] for spelling in self._people}
        self._unspaced = [
            spelling
            for spelling in self._people
            if not spelling[0].isascii() and _UNSPACED.match(spelling[0])
        ]

    def find(self, wording: Wording) -> dict[str, Use]:
        found: dict[str, Use] = {}
        for spelling, use in (*self._whole_words(wording), *self._run_on(wording)):
            people = self._people[spelling] if use else set()
            if len(people) > 1 and len(set(map(str.casefold, people))) == 1:
                people = people & wording.as_typed or people  # `ana` and `Ana` are two people
            for person in people:
                found[person] = max(use, found.get(person, Use.NONE))
        return found

    def _whole_words(self, wording: Wording) -> Iterator[tuple[tuple[str, ...], Use]]:
        words = wording.words
        for start, word in enumerate(words):
            if (opener := word.lstrip("@")) not in self._openers:
                continue
            for stop in range(min(start + _LONGEST_NAME, len(words)), start, -1):
                if (spelling := (opener, *words[start + 1 : stop])) in self._people:
                    yield spelling, wording.use(start, stop)
                    break

    def _run_on(self, wording: Wording) -> Iterator[tuple[tuple[str, ...], Use]]:
        """Names in scripts that put no space after them."""
        for spelling in self._unspaced:
            name = "".join(spelling)
            if f"@{name}" in wording.text:
                yield spelling, Use.TAGGED
            elif len(name) > 1 and name in wording.text:
                yield spelling, Use.FIRST if wording.text.startswith(name) else Use.INSIDE


def bare(name: str) -> str:
    """A handle without what people leave off when they type it: `_ana_92` is `ana`."""
    return str(_DECORATION.sub("", name.casefold()))


def _spellings(person: str, name: str | None) -> set[tuple[str, ...]]:
    spellings = {_words(person)}
    if name and name != person:
        spellings |= {_words(name), _words(name)[:1]}
    return spellings - {()}


def _words(name: str) -> tuple[str, ...]:
    words = _WORD.findall(name.casefold().lstrip("@"))
    return tuple(words[:_LONGEST_NAME])
