"""`status`: what is stored, what is waiting, and what it has cost."""

from dataclasses import asdict, replace
from typing import Annotated

import typer

from backscroll.cli.common import (
    Db,
    Json,
    count,
    missing_file,
    note,
    open_memory,
    print_json,
    print_table,
    say,
)
from backscroll.conversations import Conversation
from backscroll.status import Status

SHOWN = 20


def status(
    show_all: Annotated[bool, typer.Option("--all", help="List every conversation.")] = False,
    people: Annotated[bool, typer.Option("--people", help="List people and their ids.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Show counts, the backlog, tokens used and the conversations."""
    missing = missing_file(db)
    with open_memory(":memory:" if missing else db) as memory:
        state, conversations = memory.status(), memory.conversations()
        everyone = memory.people() if people else []
    if missing:
        note(f"There is no database at {missing} yet.")
        state = replace(state, database=missing, bytes=0)
    if as_json:
        lists = {"conversation_list": conversations} | ({"people_list": everyone} if people else {})
        return print_json(asdict(state) | lists)
    _show_counts(state)
    _show_usage(state)
    _show_conversations(conversations, None if show_all else SHOWN)
    if everyone:
        say()
        print_table(["person", "name"], [(person.id, person.name) for person in everyone])
    return None


def _show_counts(state: Status) -> None:
    def counter(name: str) -> int:
        return state.counters.get(name, 0)

    stored = [count(state.messages, "message"), count(state.conversations, "conversation")]
    stored += [f"{state.people:,} people", count(state.documents, "document")]
    index = f"{state.embedded:,} embedded, {state.backlog:,} in the backlog"
    lines = {
        "Database": f"{state.database} ({state.bytes / 1e6:,.1f} MB)",
        "Stored": ", ".join(stored),
        "Embedder": state.embedder,
        "Index": index + (f", {state.skipped:,} blank or rejected" if state.skipped else ""),
        "Worker": f"{count(counter('worker.cycles'), 'cycle')}, {counter('worker.units'):,} texts",
    }
    if counter("rooms.events"):
        lines["Rooms"] = (
            f"{count(counter('rooms.events'), 'event')} received, "
            f"{count(counter('rooms.model_calls'), 'model call')}, "
            f"{counter('rooms.calls_saved'):,} saved"
        )
    if counter("answers.reused"):
        lines["Cache"] = f"{count(counter('answers.reused'), 'answer')} reused"
    for label, line in lines.items():
        say(f"{label:<10}{line}")


def _show_usage(state: Status) -> None:
    if not state.usage:
        return say(f"{'Tokens':<10}none used")
    say()
    rows = [
        (
            use.purpose,
            use.model,
            f"{use.input_tokens:,}",
            f"{use.output_tokens:,}",
            "no price known" if use.cost is None else f"${use.cost:.4f}",
        )
        for use in state.usage
    ]
    return print_table(["purpose", "model", "tokens in", "tokens out", "estimated cost"], rows)


def _show_conversations(conversations: list[Conversation], most: int | None) -> None:
    say()
    if not conversations:
        return say("No messages yet. Try `backscroll import FILE` or `backscroll demo`.")
    rows = [
        (
            each.id,
            each.title,
            f"{each.messages:,}",
            each.last_at and each.last_at.date(),
            each.owner,
        )
        for each in conversations[:most]
    ]
    print_table(["conversation", "title", "messages", "last", "private to"], rows)
    if hidden := len(conversations) - len(rows):
        say(f"and {hidden:,} more: --all lists them.", "dim")
    return None


COMMANDS = {"status": status}
