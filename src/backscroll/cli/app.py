"""Gathers the commands, and turns Backscroll's errors into one line and an exit code."""

import io
import pkgutil
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from backscroll.cli.common import Db, fail
from backscroll.cli.logs import start_logging
from backscroll.errors import BackscrollError
from backscroll.settings import load_settings


def _show_version(asked: bool) -> None:
    if asked:
        print(version("backscroll"))
        raise typer.Exit


def _start(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
    db: Db = None,
) -> None:
    """Backscroll keeps every message, and finds what matters. Start with `backscroll demo`."""
    start_logging(load_settings().log_level)


def build_app() -> typer.Typer:
    # A traceback's locals could show messages and keys.
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_start)
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        commands = getattr(import_module(f"backscroll.cli.{module.name}"), "COMMANDS", {})
        for name, command in commands.items():
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name)
            else:
                app.command(name)(command)
    return app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal can show every script
    try:
        build_app()(prog_name="backscroll")
    except BackscrollError as error:
        fail(str(error))
        sys.exit(1)
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(1)
