"""What keyword search matches on. Messages and queries go through the same functions.

A term is one of three kinds, which its id also tells: the stem of a word; a loose term (`~`),
which is weaker evidence; or an exact one (`=`), which should win.
"""

import enum
import re
import zlib
from array import array

from backscroll.text.folding import lower
from backscroll.text.identifiers import EXACT, identifier_terms, phone_terms
from backscroll.text.memo import WordMemo
from backscroll.text.words import LOOSE, WORD, word_terms

VERSION = 1  # raise it with any change to what `terms` returns, so that stores are analysed anew

KIND_SHIFT = 30  # `id >> KIND_SHIFT` is the id's Kind, also over a numpy array

_SCHEME = re.compile(r"https?://")
_DIGIT = re.compile(r"\d")
_EMOJI = re.compile("[\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff]")


class Kind(enum.IntEnum):
    WORD = 0
    LOOSE = 1
    EXACT = 2


_KINDS = {LOOSE: Kind.LOOSE, EXACT: Kind.EXACT}


def kind(term: str) -> Kind:
    return _KINDS.get(term[:1], Kind.WORD)


def terms(text: str) -> list[str]:
    """Every term of a text, repeats included."""
    return [term for chunk in text.split() for term in _chunk_terms(chunk)] + phone_terms(text)


def term_id(term: str) -> int:
    return kind(term) << KIND_SHIFT | zlib.crc32(term.encode(errors="replace")) >> 32 - KIND_SHIFT


def term_ids(text: str) -> "array[int]":
    """The ids of `terms(text)`. This runs on every write, so it mostly looks them up."""
    ids = array("I", b"".join(map(_packed_ids.__getitem__, text.split())))
    if _DIGIT.search(text):
        ids.extend(map(term_id, phone_terms(text)))
    return ids


def _chunk_terms(chunk: str) -> list[str]:
    chunk = lower(chunk)
    if chunk.isascii() and chunk.isalpha():
        return word_terms(chunk)
    chunk = _SCHEME.sub(" ", chunk)
    words = [term for word in WORD.findall(chunk) for term in word_terms(word)]
    return words + identifier_terms(chunk) + [LOOSE + emoji for emoji in _EMOJI.findall(chunk)]


_packed_ids = WordMemo(lambda chunk: array("I", map(term_id, _chunk_terms(chunk))).tobytes())
