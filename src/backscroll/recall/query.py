"""What a question asks for: its keywords, whom it is about, and when."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from backscroll.messages import Message, to_micros
from backscroll.recall.timeline import AFTERMATH
from backscroll.recall.view import View
from backscroll.recall.wording import Asks, asks
from backscroll.text import dates
from backscroll.text.terms import KIND_SHIFT, Kind, term_ids

LONGEST = 4000  # characters read of a query, half from each end

_KIND_WEIGHTS = {Kind.WORD: 1.0, Kind.LOOSE: 0.35, Kind.EXACT: 1.0}
_NAME_WEIGHT = 0.1  # as a keyword, a speaker's name mostly finds greetings
_EARLIER_WEIGHT, _EARLIER_TERMS = 0.7, 8
_LONGEST_EARLIER = 400
_SHORT_NUMBER_WEIGHT = 0.4  # an error code or a room, but perhaps only a price

_SHORT_NUMBER = re.compile(r"(?<![\w.,-])\d{3,4}(?![\w-]|[.,]\d)")
_WORD = re.compile(r"[^\W_]+(?:['’]s)?")
# Senders often have these ids, and questions rarely mean the sender by them.
_ROLE_TERMS = frozenset(term_ids("user assistant system tool bot human customer agent support"))


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    text: str
    gist: str  # what is embedded: no speakers' names, and what a follow-up refers to
    terms: dict[int, float]  # each term's weight
    exact: dict[int, float]  # the terms of identifiers, and how sure it is that they are such
    subjects: dict[int, set[int]]  # a term that names speakers -> the codes of their names
    asker: str | None  # set if the question says "I" or "my"
    period: tuple[int, int] | None
    asks: Asks

    @property
    def topic_words(self) -> int:
        """How many of its own words are neither names nor dates."""
        return sum(weight == 1 for weight in self.terms.values())


def understand(
    text: str, view: View, *, now: datetime, earlier: Sequence[Message], asker: str | None
) -> Query:
    """`earlier` holds the messages that a follow-up refers to."""
    if len(text) > LONGEST:
        text = f"{text[: LONGEST // 2]} {text[-LONGEST // 2 :]}"
    asked = " ".join([*(m.text[:_LONGEST_EARLIER] for m in earlier if m.role == "user"), text])
    period = dates.period(text, now)
    wording = asks(text)
    if earlier:  # whose words are wanted carries over to a follow-up
        whole = asks(asked)
        wording = wording._replace(of_assistant=whole.of_assistant, of_asker=whole.of_asker)
    own = term_ids(text)
    subjects = _subjects(own, view) or _subjects(term_ids(asked) if earlier else (), view)
    terms = _borrowed(earlier) | dict.fromkeys(own, 1.0)
    gist, name_terms = _without_names(asked, subjects)
    date_terms = _date_terms(text, period, view)
    terms |= dict.fromkeys([*name_terms, *date_terms], _NAME_WEIGHT)
    return Query(
        text=text,
        gist=gist,
        terms={t: weight * _KIND_WEIGHTS[Kind(t >> KIND_SHIFT)] for t, weight in terms.items()},
        exact=_identifiers(text, taken={*subjects, *date_terms}),
        subjects=subjects,
        asker=asker if wording.of_asker else None,
        period=(to_micros(period.start), to_micros(period.end)) if period else None,
        asks=wording,
    )


def _borrowed(earlier: Sequence[Message]) -> dict[int, float]:
    """A long message lends each of its words less, so that it cannot drown the question."""
    borrowed: dict[int, float] = {}
    for message in earlier:
        terms = set(term_ids(message.text[:_LONGEST_EARLIER]))
        weight = _EARLIER_WEIGHT * (_EARLIER_TERMS / max(len(terms), _EARLIER_TERMS)) ** 0.5
        weight *= 1 if message.role == "user" else 0.5
        borrowed |= {term: max(weight, borrowed.get(term, 0)) for term in sorted(terms)}
    return borrowed


def _subjects(terms: Sequence[int], view: View) -> dict[int, set[int]]:
    """Of speakers who share a word, those whose name the query gives most of."""
    words = {t for t in terms if t >> KIND_SHIFT != Kind.LOOSE and t not in _ROLE_TERMS}
    named = {term: names for term in words if (names := view.names_with(term))}
    given = Counter(name for names in named.values() for name in names)
    most = {term: max(given[name] for name in names) for term, names in named.items()}
    return {term: {n for n in names if given[n] == most[term]} for term, names in named.items()}


def _date_terms(text: str, period: dates.Period | None, view: View) -> Sequence[int]:
    """A date in which nothing was sent can only be one that a message speaks of."""
    if period is None:
        return ()
    start, end = to_micros(period.start), to_micros(period.end)
    was_sent_then = ((view.sent_at >= start) & (view.sent_at < end + AFTERMATH)).any()
    return term_ids(text[slice(*period.span)]) if was_sent_then else ()


def _identifiers(text: str, taken: Collection[int]) -> dict[int, float]:
    numbers = dict.fromkeys(term_ids(" ".join(_SHORT_NUMBER.findall(text))), _SHORT_NUMBER_WEIGHT)
    exact = {term: 1.0 for term in term_ids(text) if term >> KIND_SHIFT == Kind.EXACT}
    return {term: weight for term, weight in (numbers | exact).items() if term not in taken}


def _without_names(text: str, subjects: dict[int, set[int]]) -> tuple[str, list[int]]:
    """People do not call themselves by name, so a name only draws a vector towards greetings."""
    taken: list[int] = []

    def blank(word: re.Match[str]) -> str:
        terms = term_ids(word[0])
        if not terms or terms[0] not in subjects or len(terms) > 4:  # more: an unspaced script
            return word[0]
        taken.extend(terms)
        return ""

    rest = " ".join(_WORD.sub(blank, text).split()) if subjects else text
    return rest if _WORD.search(rest) else text, taken
