"""Whether text is English, which is all that the default embedder reads well."""

import itertools
from collections.abc import Iterable

from backscroll.text.english import STOP_WORDS, word_set
from backscroll.text.folding import lower
from backscroll.text.words import WORD

_SAMPLE_TEXTS = 2000
_SAMPLE_CHARACTERS = 500

# Function words that other languages in Latin script have too prove nothing.
_SHARED = word_set("a i am an as at be by do had he her im in is me my no of on so to was we also")
_ENGLISH = STOP_WORDS - _SHARED


def is_english(texts: Iterable[str]) -> bool:
    """Judged by the share of English function words, so a few bare keywords do not count as it."""
    words = [
        word
        for text in itertools.islice(texts, _SAMPLE_TEXTS)
        for word in WORD.findall(lower(text[:_SAMPLE_CHARACTERS]))
    ]
    foreign = sum(len(word) for word in words if not word.isascii())
    english = sum(word.removesuffix("'s") in _ENGLISH for word in words)
    return english >= 0.08 * len(words) and foreign <= 0.3 * sum(map(len, words))
