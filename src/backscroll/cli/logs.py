"""Logs as JSON lines on standard error. Their fields never hold message text or keys."""

import json
import logging
from datetime import UTC, datetime

_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "event": record.getMessage(),
        }
        if record.exc_info and record.exc_info[0]:
            entry["error"] = record.exc_info[0].__name__  # its words could quote a message
        extra = {name: value for name, value in vars(record).items() if name not in _BUILT_IN}
        return json.dumps(entry | extra, default=str)


def start_logging(level: str) -> None:
    """Only Backscroll's own level is lowered: other libraries' debug logs hold prompts."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("backscroll").setLevel(level.upper())
