"""The terms of one word.

A query is too short to tell its language, so the rules go by script alone: a word gets the same
terms wherever it stands. Each word gives its stem in the script's largest language, and a *loose*
term, its bare beginning, which unites inflections in the script's other languages.
"""

import functools
import itertools
import re
import unicodedata
from collections.abc import Callable

import regex
import Stemmer

from backscroll.text.english import BASE_FORMS, STOP_WORDS
from backscroll.text.folding import unaccent

LOOSE = "~"

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
WORD = regex.compile(
    rf"[[{UNSPACED}]&&[\p{{L}}\p{{M}}\p{{Nl}}]]+"
    rf"|[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+(?:'\p{{Latin}}+)*",
    regex.V1,
)

_LONGEST_WORD = 48
_ENGLISH_CLITIC = re.compile(r"'(?:s|d|m|ll|re|ve)$")
_ELISION = re.compile(r"^(?:[cdjlmnst]|qu|jusqu|lorsqu|un|[dn]?[ae]ll|dall|sull|quest)'")
# The German and Dutch participle, and the verb prefixes of Indonesian and Malay.
_LATIN_PREFIX = re.compile(
    r"^(?:ge(?=\w{3,}(?:t|d|en)$)|(?:meng|mem(?=b)|men(?=[cdj])|me(?=l)|ber)(?=\w{4})"
    r"|di(?=\w{3,}(?:kan|[ai])$))"
)
_ARABIC_PREFIX = re.compile(r"^(?:[وف]?(?:[بك]?ال|لل)(?=\w\w)|و(?=\w{3}))")
_ARABIC_SUFFIX = re.compile(r"(?<=\w{3})(?:ات|ون|ين|ان|هاي|ت?(?:ها|هم|كم|نا|[هيك]))$")
_HEBREW_SUFFIX = re.compile(r"(?<=\w{2})(?:ימ|ות|תי|נו|[הותי])$")
_HEBREW_PREFIXES = "והבלמשכ"
_UNSPACED_SCRIPTS = {"CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA"}
_CLUSTER = regex.compile(r"\X")


def word_terms(word: str) -> list[str]:
    """The terms of a match of WORD in lower-case text."""
    script = "LATIN" if word.isascii() else unicodedata.name(word[0], "").partition(" ")[0]
    if script in _UNSPACED_SCRIPTS:
        return _chinese_or_japanese(word)
    return _BY_SCRIPT.get(script, _any_script)(word)


@functools.cache
def _stemmer(language: str) -> Callable[[str], str]:
    stem: Callable[[str], str] = Stemmer.Stemmer(language, 0).stemWord
    return lambda word: stem(word[:_LONGEST_WORD]) or word


def _beginning(word: str, endings: str) -> str:
    """At most five letters and at least three, less those that endings are made of."""
    return LOOSE + word[: max(3, len(word[:5].rstrip(endings)))]


def _latin(word: str) -> list[str]:
    if "'" in word:
        word = _ELISION.sub("", _ENGLISH_CLITIC.sub("", word))
    if word in STOP_WORDS:
        return []
    word = unaccent(word)
    stem = _stemmer("english")(BASE_FORMS.get(word, word))
    if len(word) < 3:
        return [stem]
    # German is also typed with ae, oe and ue for its umlauts. After ' comes a Turkish suffix.
    word = re.sub("(?<=[aou])e(?=.)", "", word.partition("'")[0])
    roots = dict.fromkeys((word, _LATIN_PREFIX.sub("", word)))
    return [stem, *(_beginning(root, "aeiouysnrmtl") for root in roots)]


def _cyrillic(word: str) -> list[str]:
    word = unaccent(word)
    stem = _stemmer("russian")(word)
    return [stem, _beginning(word[:4], "аеиоуыэюяіїєйьмхвтл")] if len(word) > 2 else [stem]


def _arabic(word: str) -> list[str]:
    bare = _ARABIC_PREFIX.sub("", unaccent(word))
    root = _ARABIC_SUFFIX.sub("", bare)
    # Plurals and verb forms change the long vowels inside a word, and keep its consonants.
    consonants = root[:1] + re.sub("[اوي]", "", root[1:])
    return [root, LOOSE + _stemmer("arabic")(bare), LOOSE + consonants] if root else []


def _hebrew(word: str) -> list[str]:
    """Articles and prepositions are single letters that a word may also just begin with."""
    word = unaccent(word)
    prefixes = min(2, len(word) - len(word.lstrip(_HEBREW_PREFIXES)), max(0, len(word) - 3))
    return [word, *(LOOSE + _HEBREW_SUFFIX.sub("", word[n:]) for n in range(prefixes + 1))]


def _pairs(letters: "str | list[str]") -> list[str]:
    return [first + second for first, second in itertools.pairwise(letters)] or list(letters)


def _chinese_or_japanese(run: str) -> list[str]:
    """Most words are two characters long; one ideograph can be a word or a verb's stem too."""
    return _pairs(run) + [LOOSE + letter for letter in run if letter >= "\u3400"]


def _korean(word: str) -> list[str]:
    """Particles and endings follow a stem that may be one syllable."""
    return [*_pairs(word), LOOSE + word[0]]


def _southeast_asian(run: str) -> list[str]:
    return _pairs(_CLUSTER.findall(run))


def _any_script(word: str, language: str | None = None) -> list[str]:
    word = unaccent(word)[:_LONGEST_WORD]
    if not word or not word[0].isalpha():  # only marks
        return []
    letters = "".join(filter(str.isalpha, word))  # without Indic vowel signs, which inflect
    stem = _stemmer(language)(word) if language else word
    if letters == word:
        return [stem, LOOSE + word[:4]]
    return [stem, LOOSE + word[:3], LOOSE + letters[:3]]


_BY_SCRIPT: dict[str, Callable[[str], list[str]]] = {
    "LATIN": _latin,
    "CYRILLIC": _cyrillic,
    "ARABIC": _arabic,
    "HEBREW": _hebrew,
    "HANGUL": _korean,
    "GREEK": functools.partial(_any_script, language="greek"),
    "ARMENIAN": functools.partial(_any_script, language="armenian"),
    "DEVANAGARI": functools.partial(_any_script, language="hindi"),
    "TAMIL": functools.partial(_any_script, language="tamil"),
    **dict.fromkeys(("THAI", "LAO", "KHMER", "MYANMAR"), _southeast_asian),
}
