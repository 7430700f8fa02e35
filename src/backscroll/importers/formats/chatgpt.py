"""ChatGPT's conversations.json, in which each conversation is a tree of edits and retries."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from backscroll.importers.files import File
from backscroll.importers.formats.dialogues import Dialogue, Turn, read_dialogues
from backscroll.importers.items import Item, Json, Skip
from backscroll.importers.job import Job

_INTERNAL = Skip("hidden or tool steps")
_ABANDONED = Skip("replaced by an edit or a retry")

# Private-use characters fence off citations and widgets. An entity's name is part of the sentence.
_ENTITY = re.compile(r'\ue200entity\ue202\["[^"]*", ?"([^"]*)"[^\ue200\ue201]*\ue201')
_CITATION = re.compile(r" ?\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue20f]|【[^【】†]*†[^【】]*】")


def read(file: File, job: Job) -> Iterator[Item]:
    return read_dialogues(file, job, "ChatGPT", _dialogue)


def _dialogue(record: Json) -> Dialogue:
    nodes = record["mapping"] or {}
    shown = _branch(nodes, record.get("current_node"))
    turns = [_turn(id, nodes[id]["message"]) for id in shown if nodes[id].get("message")]
    turns += [_ABANDONED for id in nodes.keys() - shown if nodes[id].get("message")]
    id = record.get("conversation_id") or record.get("id") or shown[0]
    return Dialogue(id, record.get("title"), _time(record.get("create_time")), None, turns)


def _branch(nodes: Json, current: str | None) -> list[str]:
    """The path from the root to the node that was on screen, or else to the newest leaf."""
    if nodes and current not in nodes:
        leaves = [id for id in reversed(nodes) if not nodes[id].get("children")]
        current = max(
            leaves, key=lambda id: (nodes[id].get("message") or {}).get("create_time") or 0
        )
    path: dict[str, None] = {}
    while current is not None and current in nodes and current not in path:
        path[current] = None
        current = nodes[current].get("parent")
    return list(reversed(path))


def _turn(id: str, message: Json) -> Turn | Skip:
    role, content = message["author"]["role"], message.get("content") or {}
    if (
        role not in ("user", "assistant")
        or message.get("recipient") not in (None, "all")
        or content.get("content_type") not in ("text", "multimodal_text")
        or (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
    ):
        return _INTERNAL
    # Parts that are objects are pictures or audio, the latter with a transcript.
    parts = (p.get("text") if isinstance(p, dict) else p for p in content.get("parts") or ())
    text = "\n".join(filter(None, parts))
    if role == "assistant":
        text = _CITATION.sub("", _ENTITY.sub(r"\1", text))
    return Turn(id, role == "user", text, _time(message.get("create_time")))


def _time(seconds: float | None) -> datetime | None:
    if not seconds:
        return None
    return datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC)
