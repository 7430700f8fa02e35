import asyncio
from datetime import timedelta

import pytest

from backscroll import Memory, Message
from backscroll.cursors import CursorLoop
from backscroll.messages import utc_now
from backscroll.store.cursors import Cursors
from tests.waiting import until


def collecting(seen):
    async def handle(turn):
        seen.extend(message.text for message in await turn.pending())

    return handle


async def test_a_long_backlog_comes_once_and_in_order_of_arrival(memory):
    texts, seen = [str(n) for n in range(2100)], []
    memory.add_many(
        Message(text=text, conversation="a", sender="ana", sent_at=utc_now() - timedelta(int(text)))
        for text in texts
    )
    async with CursorLoop(memory, "test", collecting(seen), everywhere=True) as loop:
        await loop.idle()
    assert seen == texts


async def test_a_dead_holders_lease_runs_out(memory):
    memory.add("hello", conversation="a", sender="ana")
    dead, seen = Cursors(memory.db, "test", ["test"]), []
    key = memory.access.shelf("a").key
    assert dead.claim([key], 600)
    async with CursorLoop(memory, "test", collecting(seen), everywhere=True) as loop:
        await asyncio.sleep(0.1)
        assert not seen
        dead.renew([key], 0)
        await loop.idle()
    assert seen == ["hello"]
    assert dead.renew([key], 600) == []


async def test_a_slow_turn_keeps_its_lease(db, quick):
    turns = []

    async def slowly(turn):
        turns.append(await turn.pending())
        await asyncio.sleep(2.5)

    with Memory(db, **quick, lease_seconds=1.5) as memory:
        memory.add("hello", conversation="a", sender="ana")
        async with (
            CursorLoop(memory, "test", slowly, everywhere=True) as loop,
            CursorLoop(memory, "test", slowly, everywhere=True),
        ):
            await loop.idle()
    assert len([turn for turn in turns if turn]) == 1


async def test_a_timer_outlives_its_process(memory):
    async def set_timer(turn):
        return utc_now() + timedelta(seconds=0.5) if await turn.pending() else utc_now()

    async def ring(turn):
        rung.append(await turn.pending())

    rung = []
    memory.add("hello", conversation="a", sender="ana")
    cursors = Cursors(memory.db, "test", ["test"])
    async with CursorLoop(memory, "test", set_timer, everywhere=True):
        await until(lambda: cursors.position(memory.access.shelf("a").key, "test"))
    async with CursorLoop(memory, "test", ring, everywhere=True):
        assert await until(lambda: rung) == [[]]


async def test_a_failing_handler_keeps_its_messages(memory):
    async def fail(turn):
        await turn.pending()
        raise ZeroDivisionError

    memory.add("hello", conversation="a", sender="ana")
    async with CursorLoop(memory, "test", fail, everywhere=True) as loop:
        with pytest.raises(ZeroDivisionError):
            await loop.idle()
    async with CursorLoop(memory, "test", collecting(seen := []), everywhere=True) as loop:
        await loop.idle()
    assert seen == ["hello"]
