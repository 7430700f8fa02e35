"""`backscroll demo`: a sample chat, and questions answered from far back in it."""

import shlex
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path

from backscroll.cli.common import Db, Json, open_memory, print_json, progress_bar, say
from backscroll.cli.search import paragraph
from backscroll.memory import Memory
from backscroll.messages import Hit, Message
from backscroll.settings import load_settings
from backscroll.text.quoting import day

CONVERSATION = "bakery"
QUESTIONS = (
    "What is the number of the man who fixes the oven?",
    "Which customer can't eat sesame?",
    "How much rent do we pay?",
    "What went wrong with order HB-20417?",
    "Where did Tomas hide the spare key?",
    "What did Priya decide about the coffee machine in June?",
)
_CLOSE_SECOND = 2.0  # the runner-up shows if it scores within this of the best


def demo(db: Db = None, as_json: Json = False) -> None:
    """Load a sample chat and answer questions from months back. Needs no key."""
    location = _location(db)
    messages = list(sample_chat())
    with open_memory(location) as memory:
        memory.add_many(messages, on_conflict="report")
        with progress_bar("Embedding (the first run downloads the model)") as progress:
            memory.index(CONVERSATION, progress=progress)
        answers = {question: _best(memory, question, messages[-1]) for question in QUESTIONS}
        shown_location = memory.db.name if "://" in location else location
    if as_json:
        return print_json([{"question": q, "hits": hits} for q, hits in answers.items()])
    paragraph(
        f"Three people run a bakery. Their chat has {len(messages)} messages, from "
        f"{day(messages[0].sent_at)} to {day(messages[-1].sent_at)}. A bot that sees only the last "
        "ten could answer none of these questions. Backscroll finds each answer with no chat model."
    )
    for question, hits in answers.items():
        say(f"\n{question}", "bold cyan")
        for hit in hits:
            _show(hit.message, messages)
    return _offer_more(shlex.quote(shown_location))


def sample_chat() -> Iterator[Message]:
    """In the file, a line with a time starts a sitting, and the rest are `Name: text`."""
    sent_at = datetime.min.replace(tzinfo=UTC)
    lines = files(__package__).joinpath("demo_chat.txt").read_text("utf-8").splitlines()
    for number, line in enumerate(lines, start=1):
        if line[:1].isdigit():
            sent_at = datetime.fromisoformat(line)
        elif line:
            name, text = line.split(": ", 1)
            sent_at += timedelta(minutes=2)
            yield Message(
                text=text,
                conversation=CONVERSATION,
                sender=name.lower(),
                name=name,
                id=str(number),
                sent_at=sent_at,
                imported=True,
            )


def _location(db: str | None) -> str:
    """Unless a database is named, the sample stays out of the one with the user's own chats."""
    settings = load_settings(db=db)
    is_named = "db" in settings.model_fields_set
    return settings.db if is_named else str(Path(settings.db).with_name("demo.db"))


def _best(memory: Memory, question: str, last: Message) -> list[Hit]:
    hits = memory.search(question, conversation=CONVERSATION, limit=2, now=last.sent_at)
    hits = [hit for hit in hits if hit.score >= hits[0].score - _CLOSE_SECOND]
    return sorted(hits, key=lambda hit: hit.message.sent_at)


def _show(message: Message, sample: list[Message]) -> None:
    later = sum(other.sent_at > message.sent_at for other in sample)
    say(f"  {message.speaker}, {day(message.sent_at)} ({later} messages back)", "dim")
    paragraph(message.text, indent=4)


def _offer_more(db: str) -> None:
    say("\nAsk your own question, or see the prompt that a model would get:", "bold")
    say(f'  backscroll ask --db {db} "Who supplies the flour?"')
    say(f'  backscroll inspect --db {db} -c {CONVERSATION} "Who supplies the flour?"')
    say("Or explore it on the web page:", "bold")
    say(f"  backscroll serve --db {db}")


COMMANDS = {"demo": demo}
