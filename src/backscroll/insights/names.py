"""People and places, told by capital letters, the words around them and a short gazetteer."""

import functools
import re
from collections.abc import Iterator
from importlib.resources import files

from backscroll.text.english import STOP_WORDS, word_set
from backscroll.text.folding import fold
from backscroll.text.smalltalk import is_small_talk
from backscroll.text.tokens import is_common_word

_CAPITALISED = r"[A-ZÀ-ÖØ-ÞĀ-ŽА-Я][a-zß-öø-ÿā-žа-я]{1,20}(?:[-']?[A-Z][a-z]{1,20})?"
_NAME = re.compile(
    rf"(?<![\w@/.#-])(?:{_CAPITALISED}(?: {_CAPITALISED}){{0,3}}|USA?|UK|NYC|UAE)\b"
    r"(?!['’]t|[\w.]{0,40}@)"  # Haven't, Ana@example.com
)
_HANDLE = re.compile(r"(?<![\w.@/])@(\w{2,32})")
_PREVIOUS_WORD = re.compile(r"(\w+)\.? $")
_SPEAKS = re.compile(r" (?:said|says|told|asked|thinks|wants|called|wrote|mentioned|and I)\b")

_TITLES = word_set("mr mrs ms miss dr prof professor doctor aunt uncle")
_BEFORE_PERSON = _TITLES | word_set("""
    hi hey hello dear thanks bye ask asked tell told call called met meet ping cc named friend
    brother sister wife husband son daughter mom mum dad cousin boss colleague manager partner
""")
_BEFORE_PLACE = word_set("in near visit visited visiting around across")
_GOING = re.compile(
    r"\b(?:mov(?:e|ed|ing)|trip|flights?|fl(?:y|ying|ew)|train|travel\w*|dr(?:ive|iving|ove)|went"
    r"|go(?:ing)?|been|back) (?:to|from) $"
)
_PLACE_WORDS = word_set("""
    street road avenue square park lake river beach bay island islands mountain mountains valley
    canyon city county airport station bridge mount san
""")
_BEFORE_THING = word_set("a an the this that my your our his her their its new on")
_NOT_NAMES = word_set("""
    monday tuesday wednesday thursday friday saturday sunday january february march april may june
    july august september october november december christmas easter english french spanish german
    italian chinese japanese american british indian european irish god dear
    congratulations woah woohoo
""")
# The time zone database names every country and some 400 cities. These are the largest it lacks.
_MORE_PLACES = """
    US, USA, UK, NYC, UAE, America, England, Scotland, Wales, Britain, Korea, Europe, Asia, Africa,
    California, Texas, Florida, Hawaii, Alaska, San Francisco, Seattle, Boston, Miami, Houston,
    Dallas, Atlanta, Las Vegas, Philadelphia, Montreal, Ottawa, Rio de Janeiro, Manchester,
    Edinburgh, Barcelona, Porto, Milan, Venice, Munich, Hamburg, Frankfurt, Lyon, Geneva, Krakow,
    Beijing, Shenzhen, Osaka, Kyoto, Delhi, Mumbai, Bangalore, Hanoi, Tel Aviv, Cape Town, Bali
"""
_ALSO_PEOPLE = word_set("chad jordan georgia regina sofia victoria casey davis stanley douglas")


def names(text: str) -> Iterator[tuple[str, str]]:
    """Each as ("person" or "place", its spelling)."""
    if "@" in text:
        yield from (("person", handle) for handle in _HANDLE.findall(text))
    for match in _NAME.finditer(text):
        start, words = match.start(), match[0].split()
        while words and _is_ordinary(words, text, start):
            start += len(words.pop(0)) + 1
        name = " ".join(words)
        if name and (kind := _kind(name, text[max(0, start - 24) : start], text, match.end())):
            yield kind, name


def _is_ordinary(words: list[str], text: str, start: int) -> bool:
    """Whether the first of these words has its capital for some other reason than being a name."""
    word = words[0].lower()
    if word in STOP_WORDS or word in _NOT_NAMES or word in _TITLES or is_small_talk(word):
        return True
    if not _opens_sentence(text[max(0, start - 24) : start]) or word in _PLACE_WORDS:
        return False
    is_named = fold(" ".join(words)) in _places() or _SPEAKS.match(text, start + len(word))
    return is_common_word(word) and not is_named


def _opens_sentence(before: str) -> bool:
    previous = _PREVIOUS_WORD.search(before)
    last = before.rstrip(" ")[-1:]
    return not (last.isalnum() or last == "," or (previous and previous[1].lower() in _TITLES))


def _kind(name: str, before: str, text: str, end: int) -> str | None:
    folded = fold(name)
    match = _PREVIOUS_WORD.search(before)
    previous = match[1].lower() if match and not _opens_sentence(before) else ""
    if folded in _places() or (" " in name and not _PLACE_WORDS.isdisjoint(folded.split())):
        return "place"
    if previous in _BEFORE_PERSON or _SPEAKS.match(text, end):
        return "person"
    if previous in _BEFORE_PLACE or _GOING.search(before.lower()):
        return "place"
    if previous in _BEFORE_THING or all(map(is_common_word, folded.split())):
        return None
    # At the head of a sentence a capital says nothing, unless the word is always written with one.
    return "person" if " " in name or not _opens_sentence(before) or is_common_word(name) else None


@functools.cache
def _places() -> frozenset[str]:
    def column(table: str, index: int) -> list[str]:
        lines = files("tzdata").joinpath("zoneinfo", table).read_text("utf-8").splitlines()
        return [line.split("\t")[index] for line in lines if not line.startswith("#")]

    countries = [name.partition(" (")[0] for name in column("iso3166.tab", 1)]
    cities = [zone.rpartition("/")[2].replace("_", " ") for zone in column("zone.tab", 2)]
    found = {fold(name.strip()) for name in (*countries, *cities, *_MORE_PLACES.split(","))}
    return frozenset(name for name in found - _ALSO_PEOPLE if not is_common_word(name))
