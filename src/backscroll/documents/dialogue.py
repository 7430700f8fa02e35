"""A question in its dialogue: what kind of turn it is, and what came before that still counts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from backscroll.errors import InputError
from backscroll.messages import Message, Source, clean
from backscroll.text.followups import is_follow_up
from backscroll.text.terms import KIND_SHIFT, Kind, term_ids

TurnType = Literal["new_topic", "drill_down", "comparison"]
History = Sequence[Message | Mapping[str, Any]]

LONGEST_TEXT = 2000  # characters of a question or reply that a search reads

_SWITCH = re.compile(
    r"""^\W*(?:(?:ok(?:ay)?|thanks|thank\ you|great|alright|good|and|so)\W+)*(?:
        (?:now|next)\W+(?:(?:please|can\ you|could\ you|i(?:'d|\ would)\ like\ to|i\ want\ to)\ )*
            (?:(?:tell\ me|talk|know|learn|hear|ask)\ about|explain|describe|what\ (?:is|are)\b)
      | let'?s\ (?:now\ )?(?:talk\ about|discuss|(?:move\ on|switch|turn)(?:\ to)?)
      | (?:to\ )?(?:switch|chang)(?:e|ing)?\ (?:the\ )?(?:topics?|subjects?|gears)
            (?=\ *[,:.;!—–-]|\ to)
      | (?:(?:on\ )?an?\ )?(?:new|different|unrelated|separate)\ (?:topic|question|subject|note)
      | moving\ on(?:\ to)? | unrelated(?=\ *[,:])
      | forget\ (?:about\ )?(?:that|it)(?=\ *[,:.;!—–-])
    )\W*""",
    re.I | re.X,
)
_COMPARES = re.compile(
    r"""\b(?:compar(?:e[sd]?|ing|isons?)|versus|vs(?!\.?\ code)|contrast|differs?|differences?
        |different\ (?:from|than|to)|similar(?:ities|\ to)|same\ as
        |(?<!ath)(?<!oth)(?<=er)\ than(?!\ \d)|(?:more|less|worse)\ (?:\w+\ )than(?!\ \d)
        |which\ (?:\w+\ ){1,3}(?:better|worse))\b""",
    re.I | re.X,
)
_BETWEEN_SIDES = re.compile(
    r"\b(?:and|or|with|to|from|than|against|versus|vs|between|among)\b|[,:;]", re.I
)
_POINTS_BACK = re.compile(r"\b(?:its?|this|that|these|those|they|them|their|the two|both)\b", re.I)
_DEFINES = re.compile(r"(?:what|who) (?:is|are|was|were) \S+$", re.I)  # short, yet complete
# What can be asked about anything. A question made only of these has no subject of its own.
_ASPECTS = frozenset(
    term_ids(
        """advantage alternative argument author benefit claim conclusion con cost describe detail
        disadvantage document downside drawback elaborate example explain feature file finding give
        goal idea important key limitation list main major mean mention method overview paper point
        price pro purpose reason recommendation requirement result risk say show step summarise
        summarize summary takeaway tell work"""
    )
)
_COMPARING = frozenset(
    term_ids("compare comparison contrast differ difference similar better worse")
)


@dataclass(slots=True)
class Exchange:
    question: str = ""
    answer: str = ""
    sources: list[Source] = field(default_factory=list)  # the passages that the answer cites


class Dialogue:
    """`exchanges` run from the last announced change of topic, oldest first."""

    def __init__(self, question: str, history: History) -> None:
        question = question[:LONGEST_TEXT].strip()
        exchanges = _exchanges(history)
        if exchanges and exchanges[-1] == Exchange(question):
            exchanges.pop()  # a stored conversation already ends with the question
        asked = [*(exchange.question for exchange in exchanges), question]
        start = max((at for at, text in enumerate(asked) if _new_subject(text)), default=0)
        self.question = _new_subject(question) or question
        self.exchanges = exchanges[start:]
        self.last_reply_seq = max(
            (m.seq for m in history if isinstance(m, Message) and m.role == "assistant"), default=0
        )
        self.points_back = bool(_POINTS_BACK.search(self.question))
        self.subject = _words(self.question) - _ASPECTS

    @cached_property
    def type(self) -> TurnType:
        if _COMPARES.search(self.question):
            return "comparison"
        if not self.exchanges:
            return "new_topic"
        last = self.exchanges[-1]
        if not self.subject or _leans_back(self.question):
            return "drill_down"
        stays = self.subject & _words(f"{last.question} {last.answer}")
        return "drill_down" if len(stays) * 2 >= len(self.subject) else "new_topic"

    @cached_property
    def sides(self) -> list[str]:
        """What a comparison is between. A side that it only points at is in earlier questions."""
        if self.type != "comparison":
            return []
        parts = _BETWEEN_SIDES.split(self.question)
        named = [part for part in parts if _words(part) - _ASPECTS - _COMPARING][:4]
        earlier = [each.question for each in self.exchanges if not _leans_back(each.question)]
        missing = max(2 - len(named), self.points_back)
        return named + earlier[::-1][:missing]

    @property
    def cited(self) -> list[Source]:
        """The passages that the last two replies cite."""
        replies = [exchange for exchange in self.exchanges if exchange.answer or exchange.sources]
        return [source for reply in replies[-2:] for source in reply.sources]

    @property
    def last_cited(self) -> list[Source]:
        return next((each.sources for each in self.exchanges[:-3:-1] if each.sources), [])


def _new_subject(question: str) -> str | None:
    """The X of "Now tell me about X", unless X leans on the old topic, as "its price" does."""
    if not (switch := _SWITCH.match(question)):
        return None
    rest = question[switch.end() :]
    leans_back = _POINTS_BACK.search(rest) or not _words(rest) - _ASPECTS
    return None if leans_back else rest


def _leans_back(question: str) -> bool:
    return is_follow_up(question) and not (_DEFINES.match(question) and _words(question) - _ASPECTS)


def _words(text: str) -> set[int]:
    return {id for id in term_ids(text) if id >> KIND_SHIFT == Kind.WORD}


def _exchanges(history: History) -> list[Exchange]:
    if isinstance(history, str | Mapping):
        raise InputError("Give the history as a list of messages.")
    exchanges: list[Exchange] = []
    for role, text, sources in map(_said, list(history)[-20:]):
        if role == "user":
            exchanges.append(Exchange(text))
        elif role == "assistant":
            exchanges = exchanges or [Exchange()]
            exchanges[-1].answer = f"{exchanges[-1].answer} {text}".strip()
            exchanges[-1].sources += [source for source in sources if source.kind == "passage"]
    return exchanges


def _said(entry: Message | Mapping[str, Any]) -> tuple[str, str, Sequence[Source]]:
    if isinstance(entry, Message):
        return entry.role, entry.text[:LONGEST_TEXT].strip(), entry.sources
    if not (isinstance(entry, Mapping) and "role" in entry and "content" in entry):
        raise InputError('Each entry of a history is a Message or has "role" and "content".')
    content = entry["content"] or ""
    if isinstance(content, list):  # the chat-completions form for text beside images
        content = " ".join(str(p.get("text", "")) for p in content if isinstance(p, Mapping))
    return entry["role"], clean(str(content)[:LONGEST_TEXT]).strip(), ()
