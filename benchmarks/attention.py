"""How quickly attention reads and decides, and whether triage keeps up.

    python -m benchmarks.attention DATA/irc {user,triage} [--db URL] [--pause SECONDS]

The words are real chat lines, dealt out at random. History repeats 1,000 of them, so that it is
quick to embed; every live message is new to the embedder. `--db` keeps the history between runs.
"""

import argparse
import asyncio
import json
import random
from collections.abc import Callable, Iterator
from datetime import timedelta
from itertools import count
from pathlib import Path
from time import perf_counter, process_time

import numpy as np

from backscroll import Memory, Message
from backscroll.messages import utc_now
from backscroll.notify import Notifier

HISTORY_TEXTS = 1000
ROUNDS = 100
RATE, SECONDS = 50, 20
USERS, GROUP_SIZE = 5000, 20
PILE = 20  # the default number of messages that brings a decision on

dice = random.Random(7)


class Script:
    def __init__(self, folder: Path) -> None:
        lines = (folder / "messages.jsonl").read_bytes().splitlines()
        texts = list(dict.fromkeys(json.loads(line)["text"] for line in lines))
        self._old, self._new = texts[:HISTORY_TEXTS], texts[HISTORY_TEXTS:]

    def line(self) -> str:
        return f"{dice.choice(self._new)} {random.randrange(10**6)}"

    def old_line(self) -> str:
        return dice.choice(self._old)

    def fill(self, memory: Memory, groups: dict[str, list[str]], size: int, **fields) -> None:
        """Give each group that does not exist yet a history that ends now."""
        now = utc_now()
        for id, people in groups.items():
            if not memory.access.shelf(id):
                memory.set_members(id, users=people)
                memory.add_many(
                    Message(
                        text=self.old_line(),
                        conversation=id,
                        sender=dice.choice(people),
                        sent_at=now - timedelta(minutes=size - at),
                        **fields,
                    )
                    for at in range(size)
                )
        memory.index()


def milliseconds(call: Callable[[], object]) -> float:
    started = perf_counter()
    call()
    return (perf_counter() - started) * 1000


def report(name: str, times: list[float]) -> None:
    median, p95 = np.percentile(times, [50, 95])
    print(f"{name:42} median {median:7.1f} ms  p95 {p95:7.1f} ms", flush=True)


def one_user(memory: Memory, script: Script) -> None:
    """Ana is in 200 groups with 100,000 unread messages. A new one arrives before every call."""
    groups = {f"g{n}": ["ana", *(f"p{n + k}" for k in range(9))] for n in range(200)}
    crowd = {"crowd": [f"member{n}" for n in range(500)]}
    script.fill(memory, groups | crowd, 500)
    attention = memory.attention
    attention.set_preferences_many({person: {"enabled": True} for person in crowd["crowd"]})
    first = milliseconds(lambda: attention.context("ana", about="the first call"))
    print(f"{'Context, first call of a process':42} {first:14.0f} ms")

    def arrivals(among: dict[str, list[str]]) -> Iterator[Message]:
        for id in dice.choices(list(among), k=ROUNDS):
            yield memory.add(script.line(), conversation=id, sender=dice.choice(among[id][1:]))

    def decide(message: Message) -> None:
        attention.context("ana", about=message)
        attention.decide(message.conversation, user="ana")

    calls = {
        "Context, with its search": lambda m: attention.context("ana", about=m),
        "Search across 200 conversations": lambda m: memory.search(m.text, user="ana"),
        "Context and decision on 100 unread": decide,
    }
    for name, call in calls.items():
        times = []
        for message in arrivals(groups):
            memory.index()
            times.append(milliseconds(lambda: call(message)))  # noqa: B023
        report(name, times)
    times = [
        milliseconds(lambda: attention.assess(message.id, conversation="crowd"))  # noqa: B023
        for message in arrivals(crowd)
    ]
    report("Assessing for 500 members", times)
    print(
        f"{'Catch-up on all 100,000':42} {milliseconds(lambda: attention.catch_up('ana')):14.0f} ms"
    )


async def triage(memory: Memory, script: Script, pause: float | None) -> None:
    """All users have opted in, each in two groups. One message in ten mentions someone.

    With a short pause, nearly every message costs a decision of its own. Without one, preferences
    are the defaults, and each group starts part of the way to its next decision.
    """
    people = [f"user{n}" for n in range(USERS)]
    seats = people + dice.sample(people, USERS)
    groups = {f"t{n}": seats[n : n + GROUP_SIZE] for n in range(0, len(seats), GROUP_SIZE)}
    script.fill(memory, groups, 100, imported=True)
    choices = {"enabled": True} | ({"pause_seconds": pause} if pause else {})
    memory.attention.set_preferences_many(dict.fromkeys(people, choices))
    memory.add_many(
        Message(text=script.old_line(), conversation=id, sender=dice.choice(members))
        for id, members in groups.items()
        for _ in range(0 if pause else dice.randrange(PILE))
    )
    memory.index()
    waiting, delays, delivered = {}, [], count()

    async def receive(notification) -> None:
        next(delivered)
        for message in notification.messages:
            if sent := waiting.pop((notification.user, message.text), None):
                delays.append((perf_counter() - sent) * 1000)

    async with Notifier(memory, on_notification=receive) as notifier:
        await notifier.idle()
        before = next(delivered) + 1
        started, cpu = perf_counter(), process_time()
        for number in range(RATE * SECONDS):
            await asyncio.sleep(started + number / RATE - perf_counter())
            id, text = dice.choice(list(groups)), script.line()
            sender, other = dice.sample(groups[id], 2)
            if number % 10 == 0:
                text = f"@{other} {text}"
                waiting[other, text] = perf_counter()
            await asyncio.to_thread(memory.add, text, conversation=id, sender=sender)
        sent = perf_counter()
        await asyncio.sleep(pause := pause or 0)
        await notifier.idle()
        lag, load = perf_counter() - sent - pause, (process_time() - cpu) / SECONDS
    report("From a mention to its delivery", delays)
    print(f"{RATE * SECONDS / (sent - started):.1f} messages a second, on {load:.2f} cores")
    print(f"{next(delivered) - before} notifications, {len(waiting)} mentions lost")
    print(f"Done {lag:.2f} s after the last decision was due")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=["user", "triage"])
    parser.add_argument("--db", default=":memory:", help="one database for each part")
    parser.add_argument("--pause", type=float, help="for triage, in place of the default")
    arguments = parser.parse_args()
    script = Script(arguments.data)
    with Memory(arguments.db, worker=arguments.part == "triage") as memory:
        if arguments.part == "user":
            one_user(memory, script)
        else:
            asyncio.run(triage(memory, script, arguments.pause))


if __name__ == "__main__":
    main()
