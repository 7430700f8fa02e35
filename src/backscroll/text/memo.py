"""A cache for functions of one word. Mapping it over a text's words runs at C speed."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_MOST_WORDS = 50_000
_LONGEST_WORD = 32


class WordMemo(dict[str, T]):
    """`memo[word]` is `function(word)`. It is bounded, and lives in memory only."""

    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, word: str) -> T:
        value = self._function(word)
        if len(word) <= _LONGEST_WORD:
            if len(self) >= _MOST_WORDS:
                self.clear()
            self[word] = value
        return value
