import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from backscroll import Message

START = datetime(2024, 3, 1, tzinfo=UTC)


def at(minutes):
    return START + timedelta(minutes=minutes)


def message(id, text=None, *, conversation="team", sender="ana", minute=0, **fields):
    text = f"words of {id}" if text is None else text
    return Message(
        id=id, text=text, conversation=conversation, sender=sender, sent_at=at(minute), **fields
    )


def ids(found):
    return [getattr(each, "message", each).id for each in found]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def backscroll(*arguments):
    command = [sys.executable, "-m", "backscroll", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def in_files(db, *words):
    """Which words the database's files hold. Another process looks, since closing a file
    here would drop this process's locks on it."""
    files = [str(path) for path in Path(db).parent.glob(Path(db).name + "*")]
    script = "import sys\nfor name in sys.argv[1:]: sys.stdout.buffer.write(open(name,'rb').read())"
    content = subprocess.run([sys.executable, "-Sc", script, *files], capture_output=True).stdout
    return [word for word in words if word.encode() in content]
