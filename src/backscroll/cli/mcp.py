"""`backscroll mcp`."""

from typing import Annotated

import typer

from backscroll.cli.common import Db, open_memory
from backscroll.errors import InputError


def mcp(
    user: Annotated[str, typer.Option(help="The one person whose memory the tools reach.")],
    db: Db = None,
) -> None:
    """Offer one person's memory to an MCP client, on standard input and output."""
    try:
        from backscroll.mcp import create_server
    except ModuleNotFoundError as error:
        raise InputError("`mcp` needs Backscroll's `mcp` extra: install it.") from error
    with open_memory(db, worker=None) as memory:
        create_server(memory, user=user).run()


COMMANDS = {"mcp": mcp}
