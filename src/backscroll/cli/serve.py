"""`backscroll serve`."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from backscroll.cli.common import Db, note, open_memory, say
from backscroll.embedders.local import default_threads
from backscroll.errors import InputError
from backscroll.settings import load_settings


def serve(
    host: Annotated[str | None, typer.Option(help="Default: 127.0.0.1, this machine only.")] = None,
    port: Annotated[int | None, typer.Option(help="Default: 8000. 0 picks a free one.")] = None,
    personas: Annotated[Path | None, typer.Option(help="A TOML file of personas.")] = None,
    db: Db = None,
) -> None:
    """Serve the web page, the REST API and an OpenAI-compatible endpoint."""
    try:
        from backscroll.server.run import HttpServer
    except ModuleNotFoundError as error:
        raise InputError("`serve` needs Backscroll's `server` extra: install it.") from error
    # A backlog would otherwise take every core, and leave none for requests.
    threads = load_settings().embedding_threads or max(1, default_threads() - 1)
    given = {"host": host, "port": port, "personas": personas, "embedding_threads": threads}
    with open_memory(db, worker=None, **given) as memory:
        HttpServer(memory, _ready).listen()


def _ready(link: str) -> None:
    gc.freeze()  # or each full collection would stall all streams to walk the imported modules
    sys.setswitchinterval(0.0005)  # the event loop waits this long for each busy thread
    address, _, key = link.partition("#key=")
    say(f"Backscroll is at {link}", "bold")
    say(f"For OpenAI clients, the base URL is {address}v1")
    if key:
        note("The link holds your service key. Keep it, as it is shown only once.")
    else:
        note("Every request needs a key. `backscroll keys create` makes one.")


COMMANDS = {"serve": serve}
