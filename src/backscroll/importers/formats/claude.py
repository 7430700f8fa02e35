"""Claude's conversations.json."""

from collections.abc import Iterator
from datetime import datetime

from backscroll.importers.files import File
from backscroll.importers.formats.dialogues import Dialogue, Turn, read_dialogues
from backscroll.importers.items import Item, Json
from backscroll.importers.job import Job
from backscroll.messages import as_utc


def read(file: File, job: Job) -> Iterator[Item]:
    return read_dialogues(file, job, "Claude", _dialogue)


def _dialogue(record: Json) -> Dialogue:
    return Dialogue(
        id=record["uuid"],
        title=record.get("name"),
        started_at=_time(record.get("created_at") or record.get("updated_at")),
        account=(record.get("account") or {}).get("uuid"),
        turns=[_turn(row) for row in record["chat_messages"] or ()],
    )


def _turn(row: Json) -> Turn:
    blocks = row.get("content") or ()
    # The blocks come first, because `text` mixes thinking and tool use into the words.
    words = [b["text"] for b in blocks if b.get("type") in ("text", "voice_note") and b.get("text")]
    is_all_text = all(block.get("type") == "text" for block in blocks)
    text = "\n\n".join(words) or (is_all_text and row.get("text")) or ""
    times = (row.get("created_at"), *(block.get("start_timestamp") for block in blocks))
    return Turn(row["uuid"], row["sender"] == "human", text, _time(next(filter(None, times), None)))


def _time(text: str | None) -> datetime | None:
    return as_utc(datetime.fromisoformat(text)) if text else None
