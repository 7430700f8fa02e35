"""`backscroll telegram`."""

import asyncio
import signal
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from backscroll.cli.common import Db, note, open_memory
from backscroll.errors import InputError
from backscroll.settings import Settings

if TYPE_CHECKING:
    from aiogram.types import User


def telegram(
    db: Db = None,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="A user or group to serve. Repeat it, or use commas."),
    ] = None,
    everyone: Annotated[
        bool, typer.Option("--open", help="Serve everyone, with a rate limit for each user.")
    ] = False,
    personas: Annotated[Path | None, typer.Option(help="A TOML file of personas.")] = None,
    webhook: Annotated[
        str | None, typer.Option(metavar="URL", help="Receive updates here, not by polling.")
    ] = None,
    host: Annotated[str | None, typer.Option(help="Where the webhook listens.")] = None,
    port: Annotated[int | None, typer.Option(help="The webhook's port.")] = None,
) -> None:
    """Run the Telegram bot. Its token comes from BACKSCROLL_TELEGRAM_TOKEN."""
    if not (find_spec("aiogram") and find_spec("telegramify_markdown")):
        raise InputError("The bot needs the `telegram` extra: pip install '.[telegram]'.")
    from backscroll.telegram import run_bot

    signal.signal(signal.SIGTERM, _stop)
    with (
        open_memory(
            db,
            worker=None,
            telegram_allow=",".join(allow) if allow else None,
            telegram_open=everyone or None,
            personas=personas,
            telegram_webhook_url=webhook,
            telegram_host=host,
            telegram_port=port,
        ) as memory,
        suppress(KeyboardInterrupt),
    ):
        asyncio.run(run_bot(memory, on_ready=lambda me: _announce(me, memory.settings)))


def _stop(*_: object) -> None:
    """As on Ctrl+C, so that leases are handed back."""
    raise KeyboardInterrupt


def _announce(me: "User", settings: Settings) -> None:
    note(f"Running as @{me.username}. Press Ctrl+C to stop.")
    if not (settings.telegram_allow or settings.telegram_open):
        note("Nobody is allowed yet. Message the bot to learn your id, then pass --allow=ID.")
    if not me.can_read_all_group_messages:
        note(
            "Privacy mode is on, which hides most group messages from the bot. Make it an admin, "
            "or turn that off with /setprivacy at @BotFather and add it to the group again."
        )


COMMANDS = {"telegram": telegram}
