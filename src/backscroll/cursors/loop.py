"""The loop that follows conversations: debounced, leased, and durable.

Each reader has a cursor in each conversation. When live messages lie past one, the loop waits for a
pause, takes the conversation's lease, and calls its handler. A write in this process only makes it
look sooner, so a crash or another process's write loses nothing.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any, Self

from backscroll.cursors.batching import Batcher
from backscroll.cursors.watching import Debouncer, Watcher, cancel_all, surviving_outage
from backscroll.memory import Memory
from backscroll.messages import Message, checked_id
from backscroll.store.cursors import Backlog, Claim, Cursors, Outcome
from backscroll.store.log import PAGE

logger = logging.getLogger(__name__)

CLAIMED_AHEAD = 30  # beyond these, other processes get their chance
LONGEST_BACKOFF = 60
FAILURES_THAT_END_IDLE = 3


class Turn:
    """A handler's exclusive go at one conversation."""

    def __init__(self, claim: Claim, cursors: Cursors) -> None:
        self._claim, self._cursors = claim, cursors
        self.conversation, self.shelf = claim.shelf.id, claim.shelf.key
        self.is_private = claim.shelf.owner is not None
        self.positions = claim.positions  # each reader's cursor when the turn began
        self.reached = claim.head  # every cursor moves here when the handler returns
        self.counts: Counter[str] = Counter()  # added to the memory's counters at that moment

    async def pending(self) -> list[Message]:
        """A page of the live messages between the hindmost cursor and the start of the turn."""
        page = await self.read(after=min(self.positions.values()))
        if len(page) == PAGE:
            self.reached = min(page[-1].seq, self.reached)
        return [message for message in page if message.seq <= self.reached]

    async def read(self, *, after: int) -> list[Message]:
        return await asyncio.to_thread(self._cursors.read, self._claim.shelf, after=after)

    async def advance(self, reader: str) -> None:
        """Move one reader past the pending messages now, in case the turn never ends."""
        await asyncio.to_thread(self._cursors.advance, self.shelf, reader, self.reached)


class CursorLoop:
    """Runs `handle` for each conversation with a backlog, in one process at a time.

    The handler may return a time to be called again, which replaces the one it asked for before.
    If it raises, the cursors stay and it is retried. A loop follows the conversations that were
    opened for its readers or, with `everywhere`, all of them from their first message.
    `anticipate` is called in a thread, as time allows, for a conversation that waits for its pause.
    Writes within `pace` seconds are picked up together, so that their turns share transactions.
    """

    def __init__(
        self,
        memory: Memory,
        name: str,
        handle: Callable[[Turn], Awaitable[datetime | None]],
        *,
        readers: Sequence[str] = (),
        everywhere: bool = False,
        only: str | None = None,
        anticipate: Callable[[str], None] | None = None,
        quiet: float = 0,
        longest: float | None = None,
        concurrency: int = 1000,
        pace: float = 0,
    ) -> None:
        self._name, self._handle, self._only = name, handle, only
        self._anticipate = anticipate
        self._upcoming: asyncio.Queue[str] = asyncio.Queue()
        self._lease = memory.settings.lease_seconds
        self._cursors = Cursors(memory.db, name, readers or [name], everywhere=everywhere)
        self._claims: Batcher[int, dict[int, Claim]] = Batcher(
            lambda keys: asyncio.to_thread(self._cursors.claim, keys, self._lease)
        )
        self._outcomes: Batcher[Outcome, None] = Batcher(
            lambda outcomes: asyncio.to_thread(self._cursors.finish, outcomes)
        )
        self._watcher = Watcher(memory, pace)
        self._debouncer = Debouncer(self._start, quiet=quiet, longest=longest or quiet)
        self._slots = asyncio.Semaphore(concurrency)
        self._leases = asyncio.Semaphore(concurrency + CLAIMED_AHEAD)
        self._waiting: dict[str, Backlog] = {}
        self._turns: dict[str, asyncio.Task[None]] = {}
        self._held: dict[int, asyncio.Task[Any]] = {}
        self._failures: Counter[str] = Counter()
        self._stuck: Exception | None = None

    async def __aenter__(self) -> Self:
        self._chores = [
            asyncio.create_task(self._watcher.run(self._look)),
            asyncio.create_task(self._keep_leases()),
            asyncio.create_task(self._get_ahead()),
        ]
        return self

    async def __aexit__(self, *_: object) -> None:
        self._debouncer.cancel()
        await cancel_all([*self._chores, *self._turns.values()])
        await asyncio.gather(self._claims.drain(), self._outcomes.drain())
        await surviving_outage(asyncio.to_thread(self._cursors.release_all))

    async def open(self, conversation: str) -> str:
        """Follow a conversation from its next message on, if not yet. Returns its real id."""
        checked_id(conversation, "conversation")
        return await asyncio.to_thread(self._cursors.open, conversation)

    async def idle(self) -> None:
        """Wait until no process has anything left to handle. Future timers do not count."""
        self._stuck = None
        while self._waiting or self._turns or await self._backlogs(None):
            if self._stuck:
                raise self._stuck
            await asyncio.sleep(0.02)

    async def _backlogs(self, among: Collection[str] | None) -> list[Backlog]:
        among = [self._only] if self._only else among
        return await asyncio.to_thread(self._cursors.backlogs, among)

    async def _look(self, among: Collection[str] | None) -> None:
        busy = set(self._turns)  # a turn that ends during the query leaves a stale answer
        for backlog in await self._backlogs(among):
            conversation = backlog.conversation
            if backlog.leased or conversation in busy or conversation in self._turns:
                continue
            if self._anticipate and conversation not in self._waiting:
                self._upcoming.put_nowait(conversation)
            if self._waiting.get(conversation) != backlog:
                self._waiting[conversation] = backlog
                self._debouncer.touch(conversation)

    async def _get_ahead(self) -> None:
        while self._anticipate:
            if (conversation := await self._upcoming.get()) in self._waiting:
                with suppress(Exception):  # the turn will meet the same trouble, and report it
                    await asyncio.to_thread(self._anticipate, conversation)

    def _start(self, conversation: str) -> None:
        backlog = self._waiting.pop(conversation)
        self._turns[conversation] = asyncio.create_task(self._serve(backlog))

    async def _serve(self, backlog: Backlog) -> None:
        try:
            async with self._leases:
                await surviving_outage(self._take_turn(backlog))
        finally:
            del self._turns[backlog.conversation]
            self._watcher.wake(backlog.conversation)

    async def _take_turn(self, backlog: Backlog) -> None:
        shelf, conversation = backlog.shelf, backlog.conversation
        claim = (await self._claims.submit(shelf)).get(shelf)
        if claim is None:
            return
        turn = Turn(claim, self._cursors)
        try:
            with self._holding(shelf):
                async with self._slots:
                    wake_at = await self._handle(turn)
        except Exception as error:  # one conversation's trouble must not stop the others
            await self._back_off(turn, error)
        else:
            del self._failures[conversation]
            await self._outcomes.submit(Outcome(shelf, turn.reached, wake_at, turn.counts))

    @contextmanager
    def _holding(self, shelf: int) -> Iterator[None]:
        task = asyncio.current_task()
        assert task is not None
        self._held[shelf] = task
        try:
            yield
        finally:
            del self._held[shelf]

    async def _back_off(self, turn: Turn, error: Exception) -> None:
        """Sitting on the lease makes every process wait before the retry."""
        self._failures[turn.conversation] += 1
        failures = self._failures[turn.conversation]
        logger.warning("turn_failed", extra={"loop": self._name, "error": type(error).__name__})
        if failures >= FAILURES_THAT_END_IDLE:
            self._stuck = error
        pause = min(0.1 * 2 ** min(failures, 10), LONGEST_BACKOFF)
        await asyncio.to_thread(self._cursors.renew, [turn.shelf], pause)

    async def _keep_leases(self) -> None:
        while True:
            await asyncio.sleep(self._lease / 4)
            if self._held:
                await surviving_outage(self._renew(dict(self._held)))

    async def _renew(self, held: dict[int, asyncio.Task[Any]]) -> None:
        kept = await asyncio.to_thread(self._cursors.renew, list(held), self._lease)
        for shelf in held.keys() - kept:
            if self._held.get(shelf) is held[shelf]:  # taken over, or erased
                held[shelf].cancel()
