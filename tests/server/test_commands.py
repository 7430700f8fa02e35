"""`serve`, `keys` and `mcp`, as processes."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
from mcp import Client, StdioServerParameters

from backscroll import Memory
from tests.server.serving import events
from tests.stand_ins.openai import Answer
from tests.waiting import until

COMMAND = [sys.executable, "-m", "backscroll"]


def keys(*arguments):
    command = [*COMMAND, "keys", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


async def test_first_start_prints_a_link_and_stopping_lets_a_reply_finish(model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    model.script(Answer("Worth the wait.", gate=(gate := threading.Event())))
    server = subprocess.Popen([*COMMAND, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True)
    try:
        link = re.search(r"(http://127.0.0.1:\d+)/#key=(\S+)", server.stdout.readline())
        api = httpx2.Client(base_url=link[1], headers={"Authorization": f"Bearer {link[2]}"})
        api.timeout = 60
        api.post("/api/conversations", json={"id": "c"})
        question = {"message": {"text": "Well?", "sender": "ana"}}
        with api.stream("GET", "/api/conversations/c/events") as live, ThreadPoolExecutor() as pool:
            reply = pool.submit(api.post, "/api/conversations/c/replies", json=question)
            await until(lambda: model.requests)
            server.send_signal(signal.SIGTERM)
            live.read()  # ends once the server is stopping
            gate.set()
            assert list(events(reply.result()))[-1][1]["text"] == "Worth the wait."
        assert server.wait(60) == 0
    finally:
        gate.set()
        server.kill()
    with Memory(worker=False) as memory:
        assert memory.history("c")[-1].text == "Worth the wait."


def test_keys_are_created_listed_and_revoked():
    made = json.loads(keys("create", "--user", "ana", "--collection", "manuals", "--json"))
    listing = keys("list")
    assert re.search(rf"{made['id']} +ana +manuals", listing)
    assert made["key"] not in listing
    keys("revoke", made["id"])
    assert json.loads(keys("list", "--json")) == []


async def test_mcp_tools_reach_one_users_memory():
    with Memory(worker=False) as memory:
        memory.add("The vault code is zanzibar.", conversation="heist", sender="bo")
        memory.join("team", user="ana")
        memory.add("@ana the audit is on Friday", conversation="team", sender="bo")
    arguments = [*COMMAND[1:], "mcp", "--user", "ana"]
    process = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))
    async with Client(process) as client:

        async def call(tool, **arguments):
            return str((await client.call_tool(tool, arguments)).content)

        tools = [tool.name for tool in (await client.list_tools()).tools]
        assert tools == ["remember", "search", "context", "catch_up"]
        await call("remember", text="My tortoise is called Bartholomew.")
        assert "Bartholomew" in await call("search", query="tortoise")
        assert "Bartholomew" in await call("context", question="What is my tortoise called?")
        assert "audit" in await call("catch_up")
        for where in ({}, {"conversation": "heist"}, {"user": "bo"}):
            assert "zanzibar" not in await call("search", query="vault code", **where)
            assert "zanzibar" not in await call("context", question="vault code?", **where)
        assert "nothing to remember" in await call("remember", text=" ")
