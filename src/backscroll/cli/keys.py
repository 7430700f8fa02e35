"""`backscroll keys`."""

from dataclasses import asdict
from typing import Annotated

import typer

from backscroll.cli.common import Db, Json, note, open_memory, print_json, print_table, say
from backscroll.server.keys import Keys

app = typer.Typer(help="Create, list and revoke the server's keys.", no_args_is_help=True)


@app.command()
def create(
    user: Annotated[
        str | None, typer.Option(help="Bind it to one person. Without this it acts for anyone.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="A reminder of what it is for.")] = None,
    collection: Annotated[
        list[str] | None, typer.Option(help="A document collection it may read. Repeatable.")
    ] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Make a key, and print it this once."""
    with open_memory(db) as memory:
        key, secret = Keys(memory).create(user=user, name=name, collections=collection or ())
    if json:
        return print_json(asdict(key) | {"key": secret})
    say(secret)
    reach = (
        f"It acts for {key.user} only." if key.user else "It is a service key, and acts for anyone."
    )
    return note(f"{reach} Keep it, as it is shown only once.")


@app.command("list")
def list_keys(db: Db = None, json: Json = False) -> None:
    """Show the keys, without their secrets."""
    with open_memory(db) as memory:
        keys = Keys(memory).every()
    if json:
        print_json(keys)
    elif keys:
        rows = (
            (k.id, k.user or "(service)", k.name, ", ".join(k.collections), k.created_at.date())
            for k in keys
        )
        print_table(["id", "user", "name", "collections", "created"], rows)
    else:
        note("There are no keys: `backscroll keys create` makes one.")


@app.command()
def revoke(
    id: Annotated[str, typer.Argument(help="The key's id, or the key itself.")], db: Db = None
) -> None:
    """Stop a key from working, at once and in every process."""
    with open_memory(db) as memory:
        keys = Keys(memory)
        leaked = keys.find(id)
        keys.revoke(leaked.id if leaked else id)
    say("Revoked.")


COMMANDS = {"keys": app}
