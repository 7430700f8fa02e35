import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from backscroll.errors import InputError
from backscroll.notify import Notifier, Undeliverable, verify_webhook
from tests.attention.chats import chat
from tests.notify.waiting import drain
from tests.waiting import until


class BusyError(Exception):
    retry_after = 0


def mention(memory):
    memory.attention.set_preferences("ana", enabled=True)
    return chat(memory, "bo: @ana the code is 4417")[0]


async def test_a_failed_channel_is_retried_alone_under_the_same_id(memory):
    mention(memory)
    attempts, steady = [], []

    async def flaky(notification):
        attempts.append(notification.id)
        if len(attempts) < 3:
            raise BusyError

    async with Notifier(memory, channels={"flaky": flaky, "steady": steady.append}) as notifier:
        await notifier.idle()
    assert attempts == [steady[0].id] * 3
    assert len(steady) == 1


async def test_an_undeliverable_notification_is_tried_once(open_sqlite):
    memory, attempts = open_sqlite(), []
    mention(memory)

    def refuse(notification):
        attempts.append(notification)
        raise Undeliverable

    async with Notifier(memory, on_notification=refuse) as notifier:
        await notifier.idle()
    with memory.db.read() as sql:
        assert (len(attempts), sql.value("SELECT count(*) FROM deliveries")) == (1, 0)


async def test_a_delivery_cut_short_is_made_again(open_sqlite):
    memory, begun = open_sqlite(notify_timeout=0.5, lease_seconds=0.5), []
    mention(memory)

    async def hang(notification):
        begun.append(notification.id)
        await asyncio.Event().wait()

    async with Notifier(memory, on_notification=hang):
        await until(lambda: begun)
    again = []
    async with Notifier(memory, on_notification=again.append):
        await until(lambda: again)
    assert again[0].id == begun[0]


@pytest.mark.parametrize(
    "change",
    [
        lambda memory, id: memory.attention.mark_read("team", user="ana"),
        lambda memory, id: memory.attention.set_preferences("ana", enabled=False),
        lambda memory, id: memory.leave("team", user="ana"),
        lambda memory, id: memory.forget_message(id, conversation="team"),
        lambda memory, id: memory.forget_conversation("team"),
        lambda memory, id: memory.forget_user("bo"),
        lambda memory, id: memory.forget_user("ana"),
    ],
)
async def test_the_last_check(memory, change):
    message = mention(memory)
    async with Notifier(memory) as notifier:
        await notifier.idle()
    assert len(memory.attention.notifications("ana")) == 1
    change(memory, message.id)
    assert await drain(memory) == memory.attention.notifications("ana") == []


async def test_an_edit_reaches_a_waiting_notification(memory):
    message = mention(memory)
    async with Notifier(memory) as notifier:
        await notifier.idle()
    memory.edit(message.id, conversation="team", text="@ana ask me for the code")
    assert [each.text for each in await drain(memory)] == ["bo: @ana ask me for the code"]


@pytest.fixture
def receiver():
    posts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append((self.rfile.read(int(self.headers["content-length"])), dict(self.headers)))
            self.send_response(503 if len(posts) == 1 else 204)
            self.send_header("retry-after", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hook", posts
        server.shutdown()


async def test_the_webhook_is_signed_and_retried(open_sqlite, receiver):
    url, posts = receiver
    memory = open_sqlite(webhook_url=url, webhook_secret="s3cret")
    message = mention(memory)
    [notification] = await drain(memory)
    assert [headers["webhook-id"] for _, headers in posts] == [notification.id] * 2
    body, headers = posts[-1]
    assert json.loads(body)["messages"][0]["id"] == message.id
    assert verify_webhook(body, headers, secret="s3cret")
    assert not verify_webhook(body, headers, secret="other")
    assert not verify_webhook(body + b" ", headers, secret="s3cret")
    assert not verify_webhook(body, headers | {"webhook-timestamp": "5"}, secret="s3cret")


async def test_a_webhook_needs_a_secret(open_sqlite, receiver):
    with pytest.raises(InputError, match="BACKSCROLL_WEBHOOK_SECRET"):
        await drain(open_sqlite(webhook_url=receiver[0]))
