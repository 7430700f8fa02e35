"""Each feature through each interface, on a small store and on one ten times larger.

python -m benchmarks.interfaces DATA [--messages 2000]

The store is one group of lines from the irc set, and a twentieth as many mtrag passages as
documents. The chat model and Telegram are local stand-ins that answer at once.
"""

import argparse
import asyncio
import io
import itertools
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Awaitable, Callable, Iterator
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from mcp import Client

from backscroll import Assistant, Document, Memory, Message, Section
from backscroll.cursors.watching import cancel_all
from backscroll.mcp import create_server
from backscroll.messages import utc_now
from backscroll.telegram import run_bot
from tests.server.serving import serving
from tests.stand_ins.openai import OpenAIStandIn
from tests.stand_ins.telegram import TOKEN, Telegram
from tests.telegram.cast import ANA, BO, GROUP

HERE, USER = f"telegram:{GROUP}", f"telegram:{ANA['id']}"
ABSENT = f"telegram:{BO['id']}"  # never writes, so all is unread

# By feature: what to call with a question that has not been asked before.
Calls = dict[str, Callable[[str], object]]


def lines(path: Path) -> Iterator[dict]:
    return map(json.loads, path.read_text("utf-8").splitlines())


class Bench:
    def __init__(self, data: Path, size: int, folder: Path, model: OpenAIStandIn) -> None:
        self.data, self.size, self.folder, self.model = data, size, folder, model
        self.db = str(folder / f"{size}.db")
        self.said = list(lines(data / "irc" / "messages.jsonl"))
        self.questions = (row["text"] for row in self.said if row["text"].endswith("?"))
        self.times: dict[tuple[str, str], float] = {}

    def fill(self, memory: Memory) -> Iterator[str]:
        """Returns ids that can be edited and erased."""
        start = utc_now() - timedelta(seconds=20 * self.size)
        memory.add_many(
            Message(
                id=str(n),
                text=f"{row['text']} {n}",
                conversation=HERE,
                sender=row["sender"],
                sent_at=start + timedelta(seconds=20 * n),
            )
            for n, row in zip(range(self.size), itertools.cycle(self.said))
        )
        for person in (USER, ABSENT):
            memory.join(HERE, user=person)
        passages = itertools.islice(lines(self.data / "mtrag" / "passages.jsonl"), self.size // 20)
        memory.documents.add_many(
            Document(id=p["id"], title=p["title"], sections=[Section(id="1", text=p["text"])])
            for p in passages
        )
        memory.index()
        return map(str, itertools.count())

    async def time(self, interface: str, calls: Calls, repeats: int = 9) -> None:
        for feature, call in calls.items():
            seconds = []
            for question in itertools.islice(self.questions, repeats):
                started = perf_counter()
                if isinstance(result := call(question), Awaitable):
                    await result
                seconds.append(perf_counter() - started)
            self.times[feature, interface] = statistics.median(seconds) * 1000

    async def library(self, memory: Memory, ids: Iterator[str]) -> None:
        def add(text: str) -> Message:
            return memory.add(text, conversation=HERE, sender="bo")

        calls: Calls = {
            "add": add,
            "search": lambda q: memory.search(q, user=USER),
            "search by tag": lambda q: memory.search(q, user=USER, having="link"),
            "context": lambda q: memory.context(q, conversation=HERE),
            "search documents": lambda q: memory.documents.search(q),
            "reply": lambda q: Assistant(memory).reply(add(q)),
            "catch up": lambda _: memory.attention.catch_up(ABSENT),
            "edit": lambda q: memory.edit(next(ids), conversation=HERE, text=q),
            "forget a message": lambda _: memory.forget_message(next(ids), conversation=HERE),
            "status": lambda _: memory.status(),
        }
        await self.time("library", calls)
        await self.time("library", {"export": lambda _: memory.export(io.BytesIO())}, 3)

    async def command(self, ids: Iterator[str]) -> None:
        def run(*arguments: object) -> None:
            subprocess.run(
                [sys.executable, "-m", "backscroll", *map(str, arguments)],
                env=os.environ | {"OPENAI_BASE_URL": self.model.url, "BACKSCROLL_DB": self.db},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
            )

        calls: Calls = {
            "search": lambda q: run("search", "--", q),
            "context": lambda q: run("inspect", "--", q),
            "search documents": lambda q: run("docs", "search", "--", q),
            "reply": lambda q: run("ask", "--", q),
            "catch up": lambda _: run("catchup", "--user", ABSENT),
            "forget a message": lambda _: run(
                "forget", "--conversation", HERE, "--message", next(ids)
            ),
            "status": lambda _: run("status"),
            "export": lambda _: run("export", self.folder / "export.jsonl"),
        }
        await self.time("command", calls, 3)

    async def http(self, ids: Iterator[str]) -> None:
        with serving(self.db, openai_base_url=self.model.url) as served:

            def call(method: str, path: str, **body: object) -> None:
                response = served.service.request(method, path, json=body or None)
                response.raise_for_status()

            here, openai = f"/api/conversations/{HERE}", served.openai()
            calls: Calls = {
                "add": lambda q: call("POST", f"{here}/messages", text=q, sender="bo"),
                "search": lambda q: call("POST", f"/api/search?user={USER}", query=q),
                "context": lambda q: call("POST", "/api/context", text=q, conversation=HERE),
                "search documents": lambda q: call("POST", "/api/passages", query=q),
                "reply": lambda q: call("POST", f"{here}/replies?user={USER}", message={"text": q}),
                "catch up": lambda _: call("GET", f"/api/catch-up?user={ABSENT}"),
                "edit": lambda q: call("PATCH", f"{here}/messages/{next(ids)}", text=q),
                "forget a message": lambda _: call("DELETE", f"{here}/messages/{next(ids)}"),
                "status": lambda _: call("GET", "/api/status"),
            }
            await self.time("HTTP", calls)
            await self.time("HTTP", {"export": lambda _: call("GET", "/api/export")}, 3)

            def chat(question: str) -> object:
                messages = [{"role": "user", "content": question}]
                return openai.chat.completions.create(model="m", messages=messages, user=USER)

            await self.time("OpenAI", {"reply": chat})

    async def mcp(self, memory: Memory) -> None:
        async with Client(create_server(memory, user=ABSENT)) as client:

            async def call(tool: str, **arguments: str) -> None:
                if (await client.call_tool(tool, arguments)).is_error:
                    raise RuntimeError(f"{tool} failed")

            calls: Calls = {
                "add": lambda q: call("remember", text=q),
                "search": lambda q: call("search", query=q),
                "context": lambda q: call("context", question=q),
                "catch up": lambda _: call("catch_up"),
            }
            await self.time("MCP", calls)

    async def telegram(self) -> None:
        """Without the flood limits and the quiet window, which would be all that is measured."""
        async with Telegram(second=0.0001) as telegram:
            group, private = telegram.group(GROUP, ANA, BO), telegram.private(BO)

            async def ask(chat: dict, text: str) -> None:
                before = len(telegram.said_in(chat))
                telegram.say(chat, ANA if chat is group else BO, text)
                async with asyncio.timeout(30):
                    while len(telegram.said_in(chat)) == before:
                        await asyncio.sleep(0.001)

            with Memory(
                self.db,
                openai_base_url=self.model.url,
                telegram_api_url=telegram.url,
                telegram_token=TOKEN,
                telegram_allow=f"{ANA['id']},{BO['id']},{GROUP}",
                telegram_send_interval=0.0001,
                room_quiet=0.001,
            ) as memory:
                bot = asyncio.create_task(run_bot(memory))
                calls: Calls = {
                    "search": lambda q: ask(group, f"/search {q}"),
                    "reply": lambda q: ask(group, f"@scroll_bot {q}"),
                    "status": lambda _: ask(group, "/rag status"),
                }
                await self.time("Telegram", calls)
                # Once and last, since it marks everything as read.
                await self.time("Telegram", {"catch up": lambda _: ask(private, "/catchup")}, 1)
                await cancel_all([bot])

    async def run(self) -> dict[tuple[str, str], float]:
        with Memory(self.db, worker=False, openai_base_url=self.model.url) as memory:
            ids = self.fill(memory)
            await self.library(memory, ids)
            await self.mcp(memory)
        await self.command(ids)
        await self.http(ids)
        await self.telegram()
        return self.times


def print_table(small: dict[tuple[str, str], float], large: dict[tuple[str, str], float]) -> None:
    def cell(key: tuple[str, str]) -> str:
        times = [each[key] for each in (small, large) if key in each]
        return " / ".join(f"{ms:,.{int(ms < 10)}f}" for ms in times)

    features, interfaces = (list(dict.fromkeys(names)) for names in zip(*small, strict=True))
    print("| Median ms, small / large |", " | ".join(interfaces), "|")
    print("|---" * (len(interfaces) + 1) + "|")
    for feature in features:
        print(f"| {feature} |", " | ".join(cell((feature, each)) for each in interfaces), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--messages", type=int, default=2000)
    options = parser.parse_args()
    with TemporaryDirectory() as folder, OpenAIStandIn() as model:
        sizes = (options.messages, options.messages * 10)
        benches = [Bench(options.data, size, Path(folder), model) for size in sizes]
        print_table(*(asyncio.run(bench.run()) for bench in benches))


if __name__ == "__main__":
    main()
