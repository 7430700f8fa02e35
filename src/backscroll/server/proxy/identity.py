"""Who is chatting, in which chat, and whether the request is a chat at all."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

from backscroll.messages import MAX_ID_LENGTH, checked_id, clean

HOW_TO_IDENTIFY = (
    "Send `user` in the body or the X-Backscroll-User header, or use a user key. "
    "For Open WebUI, set ENABLE_FORWARD_USER_INFO_HEADERS=true."
)

_USER_HEADERS = ("x-backscroll-user", "x-openwebui-user-id", "x-librechat-user-id", "x-user-id")
_CHAT_HEADERS = (
    "x-backscroll-conversation",
    "x-openwebui-chat-id",
    "x-librechat-conversation-id",
    "x-conversation-id",
    "x-chat-id",
)
_TASK_HEADERS = ("x-backscroll-task", "x-openwebui-task", "x-task")
_USER_FIELDS = ("user", "safety_identifier")
CHAT_FIELDS = ("conversation", "conversation_id", "chat_id")

# What an app sends when it has no value. Taken as an id, it would be shared by all its users.
_UNFILLED = re.compile(r"\{\{.*\}\}|\$\{.*\}|^(undefined|null|None|\[object Object\]|)$", re.DOTALL)

# The default prompts by which Open WebUI and LibreChat ask for titles, tags and suggestions.
_CHORE = re.compile(
    r"""
      \A\#\#\#\ Task:\s+(Generate|Suggest|Analyze\ the\ chat|You\ are\ an\ autocompletion)
    | \A(Create|Generate|Provide|Write|Please\ generate)\ a\ concise\b[^\n]{0,40}\btitle\b
      [^\n]{0,60}\b(conversation|chat\ history)\b
    | \AAnalyze\ this\ conversation\ and\ provide:\s+1\.\ The\ detected\ language
    | </chat_history>\s*\Z
    """,
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Chat:
    user: str
    name: str | None  # the client's id for it
    display_name: str | None = None

    @property
    def conversation(self) -> str:
        """Starts with the person, so two people's chats never meet, whatever they are called."""
        parts = [self.user] if self.name is None else [self.user, self.name]
        id = ":".join(["chat", *(quote(part, safe="@") for part in parts)])
        return id if len(id) <= MAX_ID_LENGTH else f"chat#{hashlib.sha256(id.encode()).hexdigest()}"

    @property
    def temporary(self) -> bool:
        """Open WebUI promises not to keep these."""
        return self.name is not None and self.name.startswith("local:")


def named_users(headers: Mapping[str, str], body: Mapping[str, Any]) -> list[str]:
    """Everyone the request names, the most trusted place first."""
    values = [*_from_headers(headers, _USER_HEADERS), *map(body.get, _USER_FIELDS)]
    return [checked_id(user, "user") for user in _filled(values)]


def chat_name(headers: Mapping[str, str], body: Mapping[str, Any]) -> str | None:
    metadata = body.get("metadata")
    values = [*_from_headers(headers, _CHAT_HEADERS), *map(body.get, CHAT_FIELDS)]
    if isinstance(metadata, dict):
        values += map(metadata.get, CHAT_FIELDS)
    return next((checked_id(name, "chat") for name in _filled(values)), None)


def display_name(headers: Mapping[str, str]) -> str | None:
    names = _filled(_from_headers(headers, ["x-openwebui-user-name"]))
    return clean(unquote(names[0])) if names else None


def is_chore(headers: Mapping[str, str], prompt: str) -> bool:
    """Whether the app, and not the person, is asking."""
    labelled = _filled(_from_headers(headers, _TASK_HEADERS))
    return bool(labelled) or bool(_CHORE.search(prompt.strip()))


def _from_headers(headers: Mapping[str, str], names: Iterable[str]) -> list[str]:
    """Headers arrive decoded as Latin-1, but apps write UTF-8."""
    return [_as_utf8(headers[name]) for name in names if name in headers]


def _as_utf8(value: str) -> str:
    try:
        return value.encode("latin-1").decode()
    except UnicodeError:
        return value


def _filled(values: Iterable[Any]) -> list[str]:
    # Open WebUI sends a pipeline its user as an object, and some apps send ids as numbers.
    plain = (value.get("id") if isinstance(value, dict) else value for value in values)
    texts = (str(value) for value in plain if type(value) in (str, int))
    return [text for text in texts if not is_unfilled(text)]


def is_unfilled(text: str) -> bool:
    return bool(_UNFILLED.search(text.strip()[: MAX_ID_LENGTH + 1]))
