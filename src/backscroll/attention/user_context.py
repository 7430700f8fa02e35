"""All that bears on one person, as data and as a prompt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from backscroll.attention.overviews import Overview
from backscroll.errors import InputError
from backscroll.messages import Hit, Message
from backscroll.settings.preferences import Preferences
from backscroll.text import tokens
from backscroll.text.quoting import Speakers, heading, quoted

_MESSAGE_TOKENS = 80
_PARTICIPANTS = 8
_KEYWORDS = 12


@dataclass(frozen=True, slots=True, kw_only=True)
class UserContext:
    user: str
    preferences: Preferences
    conversations: Sequence[Overview]  # the most recently active first
    recent: Sequence[Message]  # the latest 100 of the past 7 days that they can read, oldest first
    sent: Sequence[Message]  # the same, of those that they wrote
    relevant: Sequence[Hit]  # the 10 that bear most on the matter at hand

    def prompt(self, budget: int = 2000) -> str:
        """At most `budget` tokens. The sections take turns, so a small budget has some of each."""
        if not isinstance(budget, int) or budget < 1:
            raise InputError("The budget must be a positive number of tokens.")
        speakers = Speakers([*self.recent, *self.sent, *(hit.message for hit in self.relevant)])

        def line(message: Message, text: str) -> str:
            shown = tokens.truncate(text, _MESSAGE_TOKENS)
            return f"{heading(message, place=True)}, {speakers.line(message, shown)}"

        recent, relevant, talks = self.recent[::-1], self.relevant, self.conversations
        shown = {(message.conversation, message.id) for message in recent}
        sent = [m for m in reversed(self.sent) if (m.conversation, m.id) not in shown]
        sections = [
            _Section("Person", 1, lambda _: self._person()),
            _Section(
                "Relevant past messages",
                len(relevant),
                lambda at: line(relevant[at].message, relevant[at].excerpt),
            ),
            _Section("Conversations", len(talks), lambda at: _conversation(talks[at])),
            _Section(
                "Latest messages, newest first",
                len(recent),
                lambda at: line(recent[at], recent[at].text),
            ),
            _Section("Their earlier messages", len(sent), lambda at: line(sent[at], sent[at].text)),
        ]
        return _fill(sections, budget)

    def _person(self) -> str:
        own = self.preferences
        keywords = ", ".join(map(quoted, own.keywords[:_KEYWORDS])) or "none"
        return (
            f"id {quoted(self.user)}; notifications {'on' if own.enabled else 'off'}; "
            f"time zone {own.timezone}; quiet hours {own.quiet_hours or 'none'}; "
            f"active hours {own.active_hours or 'any'}; priority keywords {keywords}"
        )


@dataclass(frozen=True, slots=True)
class _Section:
    title: str
    size: int
    line: Callable[[int], str]


def _fill(sections: Sequence[_Section], budget: int) -> str:
    kept: dict[str, list[str]] = {section.title: [] for section in sections}
    growing = list(sections)
    while growing:
        section = growing.pop(0)
        lines = kept[section.title]
        if len(lines) < section.size:
            line = ("" if lines else f"{section.title}:\n") + section.line(len(lines))
            if (cost := tokens.count(line) + 1) <= budget:
                budget -= cost
                lines.append(line)
                growing.append(section)
    return "\n".join(line for lines in kept.values() for line in lines)


def _conversation(talk: Overview) -> str:
    others = len(talk.participants) - _PARTICIPANTS
    people = ", ".join(map(quoted, talk.participants[:_PARTICIPANTS]))
    facts = [
        f"{quoted(talk.title or talk.id)}: {'group' if talk.group else 'private'}",
        f"with {people}" + (f" and {others} more" if others > 0 else ""),
        f"last active {talk.last_activity:%Y-%m-%d %H:%M} UTC" if talk.last_activity else "empty",
        f"{talk.unread} unread",
        f"they wrote {talk.participation:.0%}",
        talk.topics and f"topics {quoted(', '.join(talk.topics))}",
        talk.summary and f"summary {quoted(talk.summary)}",
    ]
    return "; ".join(str(fact) for fact in facts if fact)
