"""Rooms that all burst at once, against a model that takes a second.

python -m benchmarks.rooms [--db URL] [--rooms 200]
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import Pipe, Process
from multiprocessing.connection import Connection
from zlib import crc32

from backscroll import Memory, Message
from backscroll.assistant import Persona
from backscroll.messages import new_id
from backscroll.rooms import Rooms
from tests.stand_ins.openai import Answer, OpenAIStandIn

BURST = 14
HISTORY = 50
TOPICS = ("the launch", "the budget", "the venue", "hiring", "the audit", "the roadmap", "travel")


def serve_model(pipe: Connection) -> None:
    with OpenAIStandIn(Answer("We agreed on the second option, as Bo said.", delay=1)) as model:
        pipe.send(model.url)
        pipe.recv()


@contextmanager
def slow_model() -> Iterator[str]:
    """In a process of its own, as a real one would be."""
    ours, theirs = Pipe()
    process = Process(target=serve_model, args=(theirs,), daemon=True)
    process.start()
    yield ours.recv()
    ours.send(None)
    process.join()


def line(room: str, number: int) -> Message:
    text = f"My note {number} on {TOPICS[number % len(TOPICS)]}: let us go with option {number % 3}"
    if number == HISTORY:
        text = f"@ada what did we decide about the budget for order {crc32(room.encode()) % 999}?"
    return Message(text=text, conversation=room, sender=f"person-{number % 3}")


async def measure(memory: Memory, count: int) -> None:
    warm_up, *names = [f"room-{new_id()}" for _ in range(count + 1)]
    memory.add_many(line(room, number) for room in (warm_up, *names) for number in range(HISTORY))
    memory.index()
    last_said: dict[str, float] = {}
    answered: dict[str, float] = {}

    def note(messages: list[Message]) -> None:
        for message in messages:
            times = answered if message.role == "assistant" else last_said
            times[message.conversation] = time.perf_counter()

    async with Rooms(memory, [Persona(name="ada")]) as rooms:
        await rooms.post(line(warm_up, HISTORY).text, conversation=warm_up, sender="ana")
        for room in names:
            await rooms.open(room)
        await rooms.idle()
        calls_before = memory.counters.read()["rooms.model_calls"]
        memory.subscribe(note)
        for number in range(HISTORY, HISTORY + BURST):  # so that all windows end together
            await asyncio.to_thread(memory.add_many, [line(room, number) for room in names])
        await asyncio.sleep(memory.settings.room_quiet * 0.9)
        cpu_before = time.process_time()
        await rooms.idle()
        cpu = time.process_time() - cpu_before

    delays = [answered[room] - last_said[room] - memory.settings.room_quiet for room in names]
    calls = memory.counters.read()["rooms.model_calls"] - calls_before
    print(f"{count} rooms, {count * BURST} messages, {calls} model calls, {cpu:.2f} s of CPU")
    print(
        f"window's end to reply: median {statistics.median(delays):.2f} s, last {max(delays):.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", help="an empty database; by default a temporary SQLite file")
    parser.add_argument("--rooms", type=int, default=200)
    arguments = parser.parse_args()
    with (
        slow_model() as url,
        tempfile.TemporaryDirectory() as folder,
        Memory(arguments.db or f"{folder}/rooms.db", openai_base_url=url) as memory,
    ):
        asyncio.run(measure(memory, arguments.rooms))


if __name__ == "__main__":
    main()
