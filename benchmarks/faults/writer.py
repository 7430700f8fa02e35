"""A process that writes until it is killed, and keeps a journal of what it was told."""

import random
import sys
import time
from pathlib import Path

from backscroll import BackscrollError, Memory, Message
from backscroll.messages import new_id

BATCH = 3


def batch(name: str) -> list[Message]:
    """The same messages for the same name, spread over conversations that all writers share."""
    chance = random.Random(name)
    return [
        Message(
            id=f"{name}.{part}",
            text=f"Message {name}.{part} " + "and so on " * chance.randrange(30),
            conversation=f"room {chance.randrange(5)}",
            sender=f"person {chance.randrange(20)}",
        )
        for part in range(BATCH)
    ]


def write(db: str, journal: Path) -> None:
    with Memory(db, worker=False) as memory, journal.open("a", buffering=1) as entries:
        print(f"Working on {memory.db.name}.", file=sys.stderr)
        name = new_id()
        while True:
            try:
                memory.add_many(batch(name))
                entries.write(f"acknowledged {name}\n")
            except BackscrollError:
                entries.write(f"failed {name}\n")
            if random.random() < 0.7:  # or else the same batch again, as a client would retry
                name = new_id()
            time.sleep(0.05)


if __name__ == "__main__":
    try:
        write(sys.argv[1], Path(sys.argv[2]))
    except BackscrollError as error:  # the store could not be opened
        sys.exit(str(error))
