"""`backscroll docs`: add, list, remove and search documents."""

from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from backscroll.cli.common import (
    Db,
    Json,
    count,
    fail,
    note,
    open_existing,
    open_memory,
    print_json,
    print_table,
    progress_bar,
    say,
)
from backscroll.documents import DEFAULT_COLLECTION
from backscroll.documents.folders import FolderReport
from backscroll.errors import EmbedderError, InputError, NotFoundError
from backscroll.memory import Memory
from backscroll.text.excerpts import excerpt

app = typer.Typer(no_args_is_help=True, help="Add, list, remove and search documents.")

Collection = Annotated[str, typer.Option("--collection", "-c", help="The collection's name.")]


@app.command()
def add(
    paths: Annotated[
        list[Path], typer.Argument(readable=False, help="Markdown, text, HTML, PDF or DOCX.")
    ],
    collection: Collection = DEFAULT_COLLECTION,
    title: Annotated[str | None, typer.Option(help="In place of one file's own title.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="A tag. Can be repeated.")] = None,
    date: Annotated[datetime | None, typer.Option(help="In place of the files' dates.")] = None,
    embed: Annotated[bool, typer.Option(help="Embed now, or leave that to a worker.")] = True,
    db: Db = None,
    json: Json = False,
) -> None:
    """Add files and folders, or bring them up to date. Exits with 1 if a file was skipped."""
    with open_memory(db) as memory:
        with progress_bar("Reading") as progress:
            report = memory.documents.add_paths(
                paths,
                collection=collection,
                title=title,
                tags=tag or (),
                date=date,
                progress=progress,
            )
        if json:
            print_json(report)
        else:
            _summarise(report, collection)
        for path, reason in report.skipped.items():
            fail(f"Skipped {path}. {reason}")
        for path, warning in report.warnings.items():
            note(f"{path}: {warning}")
        if embed:
            _embed(memory, collection)
    if report.skipped:
        raise typer.Exit(1)
    if not (report.added or report.updated or report.unchanged or report.removed):
        raise InputError("No Markdown, text, HTML, PDF or DOCX file is there: check the path.")


@app.command("list")
def list_(
    collection: Annotated[
        str | None, typer.Option("--collection", "-c", help="Only this collection.")
    ] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """List the documents of every collection, or of one."""
    with open_existing(db) as memory:
        names = [each.id for each in memory.documents.collections()]
        if collection is not None:
            names = [_existing(memory, collection)]
        found = [document for name in names for document in memory.documents.list(name)]
    if json:
        print_json(found)
    elif not found:
        note("No documents yet: add some with `backscroll docs add FOLDER`.")
    else:
        print_table(
            ("collection", "id", "title", "tags", "date", "chunks"),
            (
                (d.collection, d.id, d.title, ", ".join(d.tags), d.date and d.date.date(), d.chunks)
                for d in found
            ),
        )


@app.command()
def remove(
    ids: Annotated[list[str] | None, typer.Argument(help="As `docs list` shows them.")] = None,
    collection: Collection = DEFAULT_COLLECTION,
    everything: Annotated[bool, typer.Option("--all", help="Remove the whole collection.")] = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """Remove documents from a collection. Their files are left alone."""
    if bool(ids) == everything:
        raise InputError("Give either the documents' ids or --all.")
    with open_existing(db) as memory:
        if ids:
            memory.documents.remove(*ids, collection=collection)
        else:
            ids = [document.id for document in memory.documents.list(collection)]
            memory.documents.remove_collection(collection)
    if json:
        print_json({"removed": ids})
    else:
        say(f"Removed {count(len(set(ids)), 'document')} from {collection}.")


@app.command()
def search(
    query: str,
    collection: Collection = DEFAULT_COLLECTION,
    after: Annotated[
        list[str] | None, typer.Option(help="A question asked before this one. Can be repeated.")
    ] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Prefer documents with this tag.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Default: by the kind of turn.")] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Find the passages that best answer a question."""
    with open_existing(db) as memory:
        passages = memory.documents.search(
            query,
            collection=_existing(memory, collection),
            history=[{"role": "user", "content": question} for question in after or ()],
            tags=tag or (),
            limit=limit,
        )
    if json:
        print_json(passages)
        return
    if not passages:
        note("Nothing found.")
    for rank, passage in enumerate(passages, start=1):
        say(f"{rank}. {passage.location}", "bold", end=" ")
        say(f"({passage.document_id})", "dim")
        say(f"   {' '.join(excerpt(passage.text, query, tokens=80).split())}\n")


def _existing(memory: Memory, collection: str) -> str:
    names = [each.id for each in memory.documents.collections()]
    if collection not in names:
        fix = (
            f"use --collection with one of {', '.join(names)}" if names else "run `docs add` first"
        )
        raise NotFoundError(f"There is no collection {collection!r}: {fix}.")
    return collection


def _summarise(report: FolderReport, collection: str) -> None:
    outcomes = ("added", "updated", "unchanged", "removed", "skipped")
    counts = [f"{n:,} {name}" for name in outcomes if (n := len(getattr(report, name)))]
    say(f"{collection}: {', '.join(counts) or 'nothing added'}.")
    if kinds := Counter(Path(path).suffix.lower() or "without a suffix" for path in report.ignored):
        listed = ", ".join(f"{number:,} {kind}" for kind, number in kinds.most_common())
        note(f"Left out files of other types: {listed}.")


def _embed(memory: Memory, collection: str) -> None:
    try:
        with progress_bar("Embedding") as progress:
            memory.documents.index(collection, progress=progress)
    except EmbedderError as error:
        note(f"Only keywords find the documents until they are embedded. {error}")


COMMANDS = {"docs": app}
