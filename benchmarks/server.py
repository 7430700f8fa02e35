"""`backscroll serve` under load. The server, the model and the clients share this machine.

python -m benchmarks.server DATA [--db URL]       DATA is a folder that `backscroll eval` reads
"""

import argparse
import asyncio
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import aiohttp
import numpy as np
from aiohttp import web

from backscroll import Memory
from backscroll.evaluation.messages import Question, load, read_questions
from backscroll.messages import new_id

KEY = "benchmark"
STREAMS, TOKENS, TOKEN_SECONDS = 200, 150, 0.1
SEARCHES_A_SECOND, ADDS_A_SECOND, SEARCH_SECONDS = 100, 20, 10
BACKLOG = 12_000


async def model(request: web.Request) -> web.StreamResponse:
    """Sends its first token at once. The model `slow` then goes on for a while."""
    is_slow = (await request.json())["model"] == "slow"
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    for left in range(TOKENS if is_slow else 1, -1, -1):
        choice = {
            "index": 0,
            "delta": {"content": "word "},
            "finish_reason": None if left else "stop",
        }
        await response.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())
        await asyncio.sleep(TOKEN_SECONDS if is_slow else 0.02)
    await response.write(b"data: [DONE]\n\n")
    return response


@contextmanager
def server(db: str, model_url: str) -> Iterator[str]:
    command = [sys.executable, "-m", "backscroll", "serve", "--port", "0", "--db", db]
    settings = {"BACKSCROLL_API_KEY": KEY, "OPENAI_BASE_URL": model_url, "BACKSCROLL_MODEL": "slow"}
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.PIPE) as process:
        try:
            yield re.findall(r"http://[^/]+", process.stdout.readline().decode())[0]
        finally:
            process.terminate()


def spread(seconds: list[float]) -> str:
    median, p95, p99, worst = np.percentile(seconds, [50, 95, 99, 100]) * 1000
    return f"median {median:.1f} ms, p95 {p95:.1f}, p99 {p99:.1f}, max {worst:.1f}"


async def paced(rate: float, seconds: float, call: Callable[[], Awaitable[object]]) -> list[float]:
    """Calls start on schedule, answered or not, and are timed from when they were due."""
    start = time.perf_counter()

    async def timed(due: float) -> float:
        await asyncio.sleep(due - time.perf_counter())
        await call()
        return time.perf_counter() - due

    return await asyncio.gather(*(timed(start + n / rate) for n in range(int(rate * seconds))))


class Load:
    def __init__(self, http: aiohttp.ClientSession, url: str, memory: Memory, data: Path) -> None:
        self.http, self.url, self.memory = http, url, memory
        questions = read_questions(data)
        random.Random(0).shuffle(questions)
        self.unseen: Iterator[Question] = iter(questions)
        self.people = {c.id: memory.members(c.id)[0].id for c in memory.conversations()}

    async def post(self, path: str, body: object) -> None:
        async with self.http.post(self.url + path, json=body) as response:
            await response.read()

    async def stream(self, url: str, body: object) -> tuple[float, float]:
        """When the first token came, and when the last."""
        async with self.http.post(url, json=body) as response:
            times = [time.perf_counter() async for line in response.content if b"word" in line]
        return times[0], times[-1]

    def chat(self, model: str) -> dict[str, object]:
        """A new chat, by someone with a long conversation behind them."""
        question = next(self.unseen)
        messages = [{"role": "user", "content": question.question}]
        who = {"user": self.people[question.conversation], "chat_id": new_id()}
        return {"model": model, "messages": messages, "stream": True, **who}

    async def first_token(self, model_url: str) -> None:
        added = []
        for _ in range(120):
            body, waits = self.chat("quick"), []
            for base in (model_url, f"{self.url}/v1"):
                start = time.perf_counter()
                waits.append((await self.stream(f"{base}/chat/completions", body))[0] - start)
            added.append(waits[1] - waits[0])
        print(f"added before the first token: {spread(added[20:])}")

    async def streams(self) -> None:
        async def health() -> None:
            async with self.http.get(f"{self.url}/health") as response:
                await response.read()

        url = f"{self.url}/v1/chat/completions"
        streams = asyncio.gather(*(self.stream(url, self.chat("slow")) for _ in range(STREAMS)))
        start = time.perf_counter()
        waits = await paced(20, TOKENS * TOKEN_SECONDS + 4, health)
        firsts, lasts = zip(*await streams, strict=True)
        steady = [w for n, w in enumerate(waits) if max(firsts) <= start + n / 20 <= min(lasts)]
        print(f"{STREAMS} streams asked for at once are all open after {max(firsts) - start:.1f} s")
        print(f"  health while all are open: {spread(steady)}")
        print(f"  health as they open and end too: {spread(waits)}")

    async def searches(self) -> None:
        old = [m for id in self.people for m in self.memory.history(id, limit=None)]
        fresh = (
            replace(old[n % len(old)], id=new_id(), text=f"{old[n % len(old)].text} ({new_id()})")
            for n in count()
        )
        backlog = islice(fresh, BACKLOG)
        self.memory.add_many(replace(m, conversation="backlog", imported=True) for m in backlog)

        async def search() -> None:
            question = next(self.unseen)
            body = {"query": question.question, "conversation": question.conversation}
            await self.post("/api/search", body)

        async def add() -> None:
            message, id = next(fresh), random.choice(list(self.people))
            body = {"text": message.text, "sender": self.people[id]}
            await self.post(f"/api/conversations/{id}/messages", body)

        await asyncio.sleep(3)  # until the worker has noticed
        before = self.memory.status().backlog
        waits, _ = await asyncio.gather(
            paced(SEARCHES_A_SECOND, SEARCH_SECONDS, search),
            paced(ADDS_A_SECOND, SEARCH_SECONDS, add),
        )
        print(f"{SEARCHES_A_SECOND} searches and {ADDS_A_SECOND} adds a second: {spread(waits)}")
        print(f"  backlog meanwhile: {before} -> {self.memory.status().backlog}")


async def measure(memory: Memory, data: Path) -> None:
    app = web.Application()
    app.router.add_post("/v1/chat/completions", model)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    model_url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    with server(memory.settings.db, model_url) as url:
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            headers={"Authorization": f"Bearer {KEY}"},
            raise_for_status=True,
        ) as http:
            run = Load(http, url, memory, data)
            await run.first_token(model_url)
            await run.streams()
            await run.searches()
    await runner.cleanup()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--db", help="an empty database; by default a temporary SQLite file")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory(arguments.db or f"{folder}/server.db", worker=False) as memory,
    ):
        load(memory, arguments.data)
        memory.index()
        asyncio.run(measure(memory, arguments.data))


if __name__ == "__main__":
    main()
