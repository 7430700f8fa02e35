"""Gathers a prompt's material from what a reply may read."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Unpack

from backscroll.access import Access, Scope
from backscroll.context.layout import Context, Layout
from backscroll.context.material import Material, Reach, is_bare_question, referred_to
from backscroll.errors import BackscrollError, InputError
from backscroll.messages import Hit, Message, checked_text, utc_now, zoned
from backscroll.recall import Recall
from backscroll.settings import Settings
from backscroll.store import Database, log
from backscroll.text.address import without_address
from backscroll.text.smalltalk import is_small_talk

logger = logging.getLogger(__name__)

_FOLLOW_UP_HISTORY = 6
_MOST_SPARE_HITS = 10  # in place of hits that turn out to be recent messages


class ContextBuilder:
    def __init__(self, db: Database, access: Access, recall: Recall, settings: Settings) -> None:
        self._db = db
        self._access = access
        self._recall = recall
        self._settings = settings

    def build(
        self,
        subject: Message | str,
        *,
        system: str | None = None,
        budget: int | None = None,
        **reach: Unpack[Reach],
    ) -> Context:
        is_scoped = reach.get("conversation") or reach.get("user") or reach.get("everything")
        if isinstance(subject, str) and not is_scoped:
            raise InputError("Say whose memory to read: give a Message, conversation= or user=.")
        return self.layout(self.gather(subject, **reach), system=system, budget=budget).context()

    def layout(
        self,
        material: Material,
        *,
        system: str | None,
        budget: int | None,
        speaker: str | None = None,
    ) -> Layout:
        return Layout(
            material,
            system=checked_text(system or "", "system prompt"),
            budget=self._settings.context_budget if budget is None else _whole(budget, "budget"),
            max_recalled=self._settings.max_recalled,
            speaker=speaker,
        )

    def gather(
        self,
        subject: Message | str,
        *,
        conversation: str | None = None,
        user: str | None = None,
        everything: bool = False,
        within: Collection[str] | None = None,
        recent: int | None = None,
        burst: Sequence[Message] = (),
        history: Sequence[Message] = (),
        exclude: Collection[str] = (),
        addressee: str | None = None,
        recall: bool = True,
        now: datetime | None = None,
    ) -> Material:
        """The arguments are those of `Reach`."""
        count = self._settings.recent_messages if recent is None else _whole(recent, "recent")
        message = subject if isinstance(subject, Message) else None
        text = subject.text if isinstance(subject, Message) else checked_text(subject)
        now = zoned(now or (message.sent_at if message else utc_now()))
        scope = self._scope(message, conversation, user, everything)
        scope = scope if within is None else _narrowed(scope, within)
        latest = self._latest(scope, message, count, burst)
        message = message or _asked(text, scope, latest)
        window, in_burst = _window(latest, burst, message, count)
        earlier = history or window
        hits: list[Hit] | None = []
        if recall and (query := self._query(text, addressee)) and scope.shelves:
            asked = [m.id for m in _query_messages(text, message, window)]
            hits = self._search(query, scope, earlier, [*exclude, *asked], len(window), now)
        sent_already = {text, *(turn.text for turn in history)}
        return Material(
            text=text,
            message=message,
            scope=scope,
            now=now,
            recent=window,
            burst=in_burst,
            history=earlier,
            hits=[hit for hit in hits or () if hit.message.text not in sent_already],
            recall_failed=hits is None,
        )

    def anticipate(self, message: Message, addressee: str) -> None:
        """Load the conversations and embed the query that the reply to this message will need."""
        if query := self._query(message.text, addressee):
            scope = self._access.for_reply(message.conversation, message.sender)
            self._recall.anticipate(query, scope, now=message.sent_at)

    def _query(self, text: str, addressee: str | None) -> str | None:
        """None if there is nothing to recall for."""
        query = without_address(text, addressee) if addressee else text
        return query if self._settings.recall_enabled and not is_small_talk(query) else None

    def _scope(
        self, message: Message | None, conversation: str | None, user: str | None, everything: bool
    ) -> Scope:
        if message:
            sender = message.sender if message.role == "user" else None
            return self._access.for_reply(message.conversation, user or sender)
        if conversation is not None and (user is None or self._access.shelf(conversation, user)):
            return self._access.for_reply(conversation, user)
        if user is not None or everything:
            return self._access.scope(conversation=conversation, user=user, everything=everything)
        return self._access.scope(conversations=[])

    def _latest(
        self, scope: Scope, message: Message | None, count: int, burst: Sequence[Message]
    ) -> list[Message]:
        """A burst is read from the log again, so that what was erased or edited since stays so."""
        if scope.home is None:
            return []
        thread = message.thread if message else None
        with self._db.read() as sql:
            latest = log.latest(sql, scope.home, limit=count + len(burst) + 1, thread=thread)
            overtaken = {m.id for m in burst} - {m.id for m in latest}
            older = log.by_id(sql, scope.home, overtaken).values() if overtaken else ()
        return sorted([*older, *latest], key=lambda m: (m.sent_at, m.seq))

    def _search(
        self,
        text: str,
        scope: Scope,
        history: Sequence[Message],
        exclude: Sequence[str],
        spare: int,
        now: datetime,
    ) -> list[Hit] | None:
        """None if recall fails, since a reply from the recent messages is better than none.

        Recent messages are searched too: one that gives way to the budget can still be recalled.
        """
        try:
            return self._recall.search(
                [text],
                scope,
                limit=self._settings.max_recalled + min(spare, _MOST_SPARE_HITS),
                now=now,
                history=history[-_FOLLOW_UP_HISTORY:],
                asker=scope.reader,
                exclude=[(scope.home.id, id) for id in exclude] if scope.home else (),
                relevant_only=True,
            )
        except Exception as error:
            logger.warning("recall_failed", extra={"cause": cause(error)})
            return None


def cause(error: Exception) -> str:
    """For a log. Other libraries' errors can repeat a message's text, so only their kind shows."""
    return str(error) if isinstance(error, BackscrollError) else type(error).__name__


def _whole(number: int, name: str) -> int:
    if not isinstance(number, int) or number < 0:
        raise InputError(f"{name}={number!r} must be a whole number, 0 or more.")
    return number


def _narrowed(scope: Scope, ids: Collection[str]) -> Scope:
    kept = {*ids, scope.home and scope.home.id}
    return replace(scope, shelves=tuple(shelf for shelf in scope.shelves if shelf.id in kept))


def _asked(text: str, scope: Scope, latest: Sequence[Message]) -> Message | None:
    """The message behind a bare text: the last one stored, if that is it, or one by the reader."""
    last = latest[-1] if latest else None
    if last and last.text == text and last.role == "user" and scope.reader in (None, last.sender):
        return last
    if scope.reader is None:
        return None
    name = next((m.name for m in reversed(latest) if m.sender == scope.reader), None)
    conversation = scope.home.id if scope.home else scope.reader
    return Message(text=text, conversation=conversation, sender=scope.reader, name=name)


def _query_messages(text: str, current: Message | None, window: list[Message]) -> list[Message]:
    """Those whose words make up the query. They would match best, and outshine the answer."""
    same = [m for m in (*window, current) if m and m.text == text]
    if exchange := referred_to(text, window):
        return [*same, *exchange, *filter(is_bare_question, window[-_FOLLOW_UP_HISTORY:])]
    return same


def _window(
    latest: Sequence[Message], burst: Sequence[Message], current: Message | None, count: int
) -> tuple[list[Message], int]:
    """The recent messages without the current one, and how many of the last are the burst."""
    others = [m for m in latest if current is None or m.id != current.id]
    ids = {message.id for message in burst}
    start = next((i for i, m in enumerate(others) if m.id in ids), len(others))
    return others[max(0, start - count) :], len(others) - start
