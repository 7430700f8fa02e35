"""Each person's preferences: what they chose, over the operator's defaults."""

import json
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from backscroll.errors import InputError
from backscroll.settings.preferences import Preferences
from backscroll.store import Sql, aliases, attention, attention_outbox, members

_SHORT_NAMES = {
    "quiet": "quiet_hours",
    "active": "active_hours",
    "pause": "pause_seconds",
    "messages": "active_messages",
    "llm": "llm_per_hour",
}


class Choices:
    def __init__(self, defaults: Preferences) -> None:
        self.defaults = defaults
        # Most members of a large group chose the same few things, so check each choice once.
        self._applied = lru_cache(maxsize=8192)(lambda chosen: defaults.changed(json.loads(chosen)))

    def of(self, sql: Sql, people: Collection[str]) -> dict[str, Preferences]:
        chosen = attention.chosen(sql, people)
        own = {p: self._applied(chosen[p]) if p in chosen else self.defaults for p in people}
        muted = {id for preferences in own.values() for id in preferences.muted}
        real = aliases.targets(sql, "conversation", muted) if muted else {}
        return {person: _following_links(preferences, real) for person, preferences in own.items()}

    def _lock(self, sql: Sql, people: Collection[str]) -> None:
        members.add_people(sql, people)
        attention.lock_people(sql, people)

    def change(self, sql: Sql, changes: Mapping[str, Mapping[str, Any]]) -> None:
        self._lock(sql, changes)
        stored = attention.chosen(sql, changes)
        updated = {}
        for person, own in changes.items():
            try:
                chosen = Preferences().changed(json.loads(stored.get(person, "{}"))).changed(own)
            except InputError as error:
                raise (
                    InputError(f"For {person!r}: {error}") if len(changes) > 1 else error
                ) from None
            updated[person] = chosen.model_dump_json(exclude_unset=True)
        attention.save_chosen(sql, updated)
        attention_outbox.reconsider_held(sql, changes)

    def mute(self, sql: Sql, person: str, conversation: str, muted: bool) -> None:
        self._lock(sql, [person])
        id = aliases.target(sql, "conversation", conversation)
        others = [other for other in self.of(sql, [person])[person].muted if other != id]
        self.change(sql, {person: {"muted": [*others, id] if muted else others}})

    def reset(self, sql: Sql, person: str) -> None:
        attention.delete_chosen(sql, person)
        attention_outbox.reconsider_held(sql, [person])


def _following_links(preferences: Preferences, real: Mapping[str, str]) -> Preferences:
    """A muted conversation stays muted when it is linked to another id."""
    muted = tuple(real[id] for id in preferences.muted)
    return preferences if muted == preferences.muted else preferences.changed({"muted": muted})


def parse_changes(command: str) -> dict[str, str]:
    """What a chat command such as `on`, `quiet 22:00-08:00` or `keywords a, b` asks for."""
    word, _, value = " ".join(command.split()).partition(" ")
    word = word.lower()
    if word in ("on", "off") and not value:
        return {"enabled": word}
    name = _SHORT_NAMES.get(word, word)
    if not value or name not in Preferences.model_fields:
        raise InputError(
            "Say on, off, quiet 22:00-08:00, quiet off, active 09:00-18:00, "
            "timezone Europe/Lisbon, keywords a, b, pause 120, messages 20, llm 10, "
            "or fallback rules, notify or suppress."
        )
    return {name: value}
