"""A local Bot API server that enforces Telegram's documented limits, and people to use it."""

import asyncio
import itertools
import json
import math
import re
import time
from collections import defaultdict
from contextlib import suppress

from aiohttp import web

TOKEN = "7000:stand-in_token-AAAAAAAAAAAAAAAAAAAA"
BOT = {"id": 7000, "is_bot": True, "first_name": "Scroll", "username": "scroll_bot"}
MAX_DOWNLOAD = 20 * 2**20
OPT_IN_UPDATES = {"chat_member", "message_reaction"}
JSON_FIELDS = {"entities", "reply_parameters", "reply_markup", "allowed_updates", "commands"}
INTEGER_FIELDS = {"chat_id", "user_id", "message_id", "message_thread_id", "offset", "timeout"}


class GatewayPage(Exception):
    """An outage as a proxy reports it: not in JSON."""


class Refusal(Exception):
    def __init__(self, code, description, **parameters):
        self.body = {"ok": False, "error_code": code, "description": description}
        self.body["parameters"] = parameters


def person(number, name):
    return {"id": number, "is_bot": False, "first_name": name, "username": name.lower()}


def units(text):
    return len(text.encode("utf-16-le")) // 2


class Telegram:
    """`second` shrinks the flood limits' windows, so that tests need not wait them out."""

    def __init__(self, *, second=1.0):
        self.second = second
        self.privacy_mode = False
        self.updates = []  # not acknowledged yet
        self.sent = []  # what the bot said
        self.calls = []  # (method, parameters)
        self.refusals = []
        self.faults = defaultdict(list)  # method -> refusals to give first
        self.webhook = None
        self.chats = {}
        self.members = defaultdict(dict)
        self.files = {}
        self._moved = {}
        self._allowed = []
        self._poller = None
        self._sends = []
        self._numbers = defaultdict(int)
        self._update_ids = itertools.count(1000)
        self._news = asyncio.Event()

    async def __aenter__(self):
        app = web.Application(client_max_size=50 * 2**20)
        app.router.add_post("/bot{token}/{method}", self._call)
        app.router.add_get("/file/bot{token}/{path}", self._download)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    # What people do

    def private(self, user):
        chat = {"id": user["id"], "type": "private", "first_name": user["first_name"]}
        return self.chats.setdefault(user["id"], chat)

    def group(self, number, admin, *others, **fields):
        kind = "supergroup" if number < -(10**12) else "group"
        self.chats[number] = {"id": number, "type": kind, "title": f"Group {-number}", **fields}
        self.members[number] = {user["id"]: "member" for user in (BOT, *others)}
        self.members[number][admin["id"]] = "creator"
        return self.chats[number]

    def say(self, chat, user, text=None, *, reply_to=None, topic=None, **fields):
        message = self.message(chat, user, **fields)
        if text is not None:
            message |= {"text": text, "entities": self._entities(text)}
        if reply_to:
            message["reply_to_message"] = reply_to
        if topic:
            message |= {"message_thread_id": topic, "is_topic_message": True}
        if self._reaches_bot(message):
            self.push(message=message)
        return message

    def attach(self, chat, user, name, content, **fields):
        file_id = f"file-{len(self.files)}"
        self.files[file_id] = content
        document = {"file_id": file_id, "file_unique_id": file_id, "file_name": name}
        return self.say(chat, user, document=document | {"file_size": len(content)}, **fields)

    def edit(self, message, text):
        self.push(edited_message=message | {"text": text, "edit_date": int(time.time())})

    def press(self, message, user, label):
        buttons = itertools.chain(*message["reply_markup"]["inline_keyboard"])
        data = next(button["callback_data"] for button in buttons if label in button["text"])
        query = {"id": "1", "from": user, "chat_instance": "1", "message": message, "data": data}
        self.push(callback_query=query)

    def leave(self, chat, user, *, announced=True):
        del self.members[chat["id"]][user["id"]]
        if announced:
            self.say(chat, user, left_chat_member=user)

    def upgrade(self, chat, user, number):
        """Make a supergroup of a group. Its message numbers start again."""
        new = self.chats[number] = chat | {"id": number, "type": "supergroup"}
        self.members[number] = self.members[chat["id"]]
        self._moved[chat["id"]] = number
        self.say(chat, user, migrate_to_chat_id=number)
        self.say(new, user, migrate_from_chat_id=chat["id"])
        return new

    def message(self, chat, user, **fields):
        self._numbers[chat["id"]] += 1
        number = self._numbers[chat["id"]]
        return {"message_id": number, "date": int(time.time()), "chat": chat, "from": user} | fields

    def push(self, **content):
        (kind,) = content
        if kind in self._allowed if self._allowed else kind not in OPT_IN_UPDATES:
            self.updates.append({"update_id": next(self._update_ids), **content})
            self._news.set()

    def said_in(self, chat):
        return [message for message in self.sent if message["chat"]["id"] == chat["id"]]

    def _entities(self, text):
        return [
            {
                "type": "mention" if found[0].startswith("@") else "bot_command",
                "offset": units(text[: found.start()]),
                "length": units(found[0]),
            }
            for found in re.finditer(r"(?<!\S)(@\w+|/\w+(@\w+)?)", text)
        ]

    def _reaches_bot(self, message):
        if not self.privacy_mode or self.members[message["chat"]["id"]].get(BOT["id"]) != "member":
            return True
        is_reply = message.get("reply_to_message", {}).get("from") == BOT
        return is_reply or message.get("text", "/").startswith("/")

    # What the bot calls

    async def _call(self, request):
        method, form = request.match_info["method"], await request.post()
        parameters = {name: self._decode(name, value) for name, value in form.items()}
        self.calls.append((method, parameters))
        try:
            if request.match_info["token"] != TOKEN:
                raise Refusal(401, "Unauthorized")
            if self.faults[method]:
                raise self.faults[method].pop(0)
            result = await getattr(self, method)(**parameters)
        except GatewayPage:
            return web.Response(status=502, text="<h1>Bad Gateway</h1>", content_type="text/html")
        except Refusal as refusal:
            self.refusals.append(refusal.body)
            return web.json_response(refusal.body, status=refusal.body["error_code"])
        return web.json_response({"ok": True, "result": result})

    def _decode(self, name, value):
        if isinstance(value, web.FileField):
            with value.file:
                return {"file_name": value.filename, "content": value.file.read()}
        return json.loads(value) if name in JSON_FIELDS | INTEGER_FIELDS else value

    async def _download(self, request):
        if self.faults["download"]:
            return web.Response(status=self.faults["download"].pop(0).body["error_code"])
        return web.Response(body=self.files[request.match_info["path"]])

    async def getMe(self):
        return BOT | {"can_read_all_group_messages": not self.privacy_mode}

    async def getUpdates(self, offset=0, timeout=0, allowed_updates=None):
        if self.webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        self._allowed = self._allowed if allowed_updates is None else allowed_updates
        self.updates = [update for update in self.updates if update["update_id"] >= offset]
        self._poller = poller = object()
        if not self.updates:
            self._news.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), timeout)
        if self._poller is not poller:
            raise Refusal(409, "Conflict: terminated by other getUpdates request")
        return self.updates[:100]

    async def setWebhook(self, url, secret_token="", allowed_updates=(), **_):
        if not re.fullmatch(r"[A-Za-z0-9_-]{0,256}", secret_token):
            raise Refusal(400, "Bad Request: secret token contains unallowed characters")
        if not url.startswith("https://"):
            raise Refusal(400, "Bad Request: bad webhook: An HTTPS URL must be provided")
        self.webhook, self._allowed = {"url": url, "secret": secret_token}, allowed_updates
        return True

    async def deleteWebhook(self):
        self.webhook = None
        return True

    async def sendMessage(self, chat_id, text, entities=(), **options):
        if not text.strip():
            raise Refusal(400, "Bad Request: message text is empty")
        if units(text) > 4096:
            raise Refusal(400, "Bad Request: message is too long")
        for entity in entities:
            if not 0 <= entity["offset"] < entity["offset"] + entity["length"] <= units(text):
                raise Refusal(400, "Bad Request: can't parse entities")
            if not re.match(r"(https?|tg)://\S+$", entity.get("url", "tg://none")):
                raise Refusal(400, "Bad Request: wrong HTTP URL specified")
        return self._send(chat_id, {"text": text, "entities": entities}, **options)

    async def sendDocument(self, chat_id, document, **options):
        upload = options.pop(document.removeprefix("attach://"))
        file_id = f"file-{len(self.files)}"
        self.files[file_id] = upload["content"]
        file = {"file_id": file_id, "file_unique_id": file_id, "file_name": upload["file_name"]}
        return self._send(chat_id, {"document": file}, **options)

    async def sendChatAction(self, chat_id, action, **_):
        self._chat(chat_id)
        return True

    async def editMessageText(self, chat_id, message_id, text, **_):
        message = next(m for m in self.said_in({"id": chat_id}) if m["message_id"] == message_id)
        message.pop("reply_markup", None)
        message.update(text=text, edit_date=int(time.time()))
        return message

    async def getChatMember(self, chat_id, user_id):
        self._chat(chat_id)
        status = self.members[chat_id].get(user_id, "left")
        return {"status": status, "user": person(user_id, "Member"), "is_anonymous": False}

    async def getFile(self, file_id):
        if len(self.files[file_id]) > MAX_DOWNLOAD:
            raise Refusal(400, "Bad Request: file is too big")
        return {"file_id": file_id, "file_unique_id": file_id, "file_path": file_id}

    async def answerCallbackQuery(self, **_):
        return True

    async def setMyCommands(self, commands):
        return True

    def _chat(self, chat_id):
        if chat_id in self._moved:
            description = "Bad Request: group chat was upgraded to a supergroup chat"
            raise Refusal(400, description, migrate_to_chat_id=self._moved[chat_id])
        if chat_id not in self.chats:
            raise Refusal(403, "Forbidden: bot can't initiate conversation with a user")
        if chat_id < 0 and BOT["id"] not in self.members[chat_id]:
            raise Refusal(403, "Forbidden: bot was kicked from the group chat")
        return self.chats[chat_id]

    def _send(self, chat_id, content, message_thread_id=None, **options):
        chat = self._chat(chat_id)
        self._limit_flood(chat_id)
        message = self.message(chat, BOT, **content)
        message |= {key: options[key] for key in options.keys() & {"reply_markup", "caption"}}
        if message_thread_id:
            message |= {"message_thread_id": message_thread_id, "is_topic_message": True}
        if target := options.get("reply_parameters"):
            message["reply_to_number"] = target["message_id"]
        self.sent.append(message)
        return message

    def _limit_flood(self, chat_id):
        """About one message a second in a chat, 20 a minute in a group, 30 a second in all."""
        now = time.monotonic()
        here = [moment for moment, chat in self._sends if chat == chat_id]
        limits = [(here, 1, 1), ([moment for moment, _ in self._sends], 30, 1)]
        for moments, most, seconds in limits + [(here, 20, 60)] * (chat_id < 0):
            if len(moments) >= most and (wait := moments[-most] + seconds * self.second - now) > 0:
                raise Refusal(429, "Too Many Requests", retry_after=math.ceil(wait))
        self._sends.append((now, chat_id))
