"""Token counts for a chat model whose tokenizer is unknown: an upper bound, tight for English.

No tokenizer spends more than a token on a byte, so that is the price of anything unfamiliar.
`single_tokens.txt` lists the words that, after a space, are one token in each of GPT-2's,
SmolLM2's and T5's vocabularies, which are smaller than those of today's chat models.
"""

import bisect
import functools
import math
import re
import string
from pathlib import Path

from backscroll.text.memo import WordMemo

_PART = re.compile(r"[A-Z]?[a-z]+|[а-я]+|[ء-ي]+|[^A-Za-zа-яء-ي]+|[A-Z]")
_ENDINGS = {"s", "es", "d", "ed", "ing", "ly", "er", "ers", "al", "ness", "ment", "ful", "less"}
_CLITICS = {"s", "t", "m", "d", "ll", "re", "ve"}
_JOINS_A_SPACE = frozenset(string.ascii_letters + "\"'(*-[&$#")
_VOWELS = frozenset("aeiouAEIOU")
_LONGEST_TOKEN = 20  # characters, with the space before it
_LATIN_LETTER = 0.75  # random letters cost about 0.6
_CYRILLIC_OR_ARABIC_LETTER = 1.5  # of their two bytes


def count(text: str) -> int:
    """Joining texts with a line break costs the sum of their counts, plus one."""
    first, *others = text.split(" ")
    return _cost(first, after_space=False) + sum(map(_after_space.__getitem__, others))


def fits(text: str, tokens: int) -> bool:
    """Like comparing with `count`, but quick however long the text."""
    return len(text) <= tokens * _LONGEST_TOKEN and count(text) <= tokens


def truncate(text: str, tokens: int) -> str:
    """A beginning of the text that fits, ending with a whole word where it can."""
    if fits(text, tokens):
        return text
    head = text[: max(0, tokens) * _LONGEST_TOKEN]
    end = bisect.bisect_right(range(len(head) + 1), tokens, key=lambda n: count(head[:n])) - 1
    space = text.rfind(" ", max(0, end - _LONGEST_TOKEN), end + 1)
    return text[: space if space > 0 else max(0, end)]


def is_common_word(word: str) -> bool:
    """Case counts: "Paris" is common and "paris" is not, which tells names from other words."""
    words = _single_tokens()
    return word in words or any(word[-n:] in _ENDINGS and word[:-n] in words for n in (1, 2, 3, 4))


@functools.cache
def _single_tokens() -> frozenset[str]:
    return frozenset(Path(__file__).with_name("single_tokens.txt").read_text().split())


def _cost(chunk: str, *, after_space: bool) -> int:
    # A space is part of the token for the Latin letters after it, and otherwise one of its own.
    total = int(after_space and chunk[:1] not in _JOINS_A_SPACE)
    for part in _PART.findall(chunk):
        total += _part_cost(part, after_space=after_space)
        after_space = False
    return total


def _part_cost(part: str, *, after_space: bool) -> int:
    if "а" <= part[0] <= "я" or "ء" <= part[0] <= "ي":
        return math.ceil(len(part) * _CYRILLIC_OR_ARABIC_LETTER)
    if not (part.isascii() and part.isalpha()):
        return len(part.encode(errors="replace"))
    if part in _CLITICS:
        return 1
    words = _single_tokens()
    if part in words:
        return 1 if after_space else min(_spelled_out(part), 2 + len(part) // 7)
    if is_common_word(part) or part.lower() in words:
        return min(_spelled_out(part), 2 + len(part) // 8 + (not after_space))
    lengths = range(min(len(part), _LONGEST_TOKEN), 2, -1)
    if known := next((n for n in lengths if part[:n] in words), 0):
        return 2 - after_space + _spelled_out(part[known:])
    return _spelled_out(part)


def _spelled_out(letters: str) -> int:
    is_pronounceable = not _VOWELS.isdisjoint(letters)
    return math.ceil(len(letters) * _LATIN_LETTER) if is_pronounceable else len(letters)


_after_space = WordMemo(functools.partial(_cost, after_space=True))
