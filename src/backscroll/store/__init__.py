"""All of Backscroll's SQL. It is written once; `sqlite` and `postgres` hold what differs."""

from backscroll.errors import InputError
from backscroll.store.database import Database, Sql

__all__ = ["Database", "Sql", "open_database"]


def open_database(location: str, *, pool_size: int = 8) -> Database:
    """Open a file or a `postgresql://` URL, and bring its schema up to date."""
    scheme, is_url, _ = location.partition("://")
    if not is_url:
        from backscroll.store.sqlite import Sqlite

        return Sqlite(location)
    if scheme not in ("postgresql", "postgres"):
        raise InputError(f"Unknown database {scheme}://…: give a file path or a postgresql:// URL.")
    try:
        from backscroll.store.postgres import Postgres
    except ImportError as error:
        raise InputError("Postgres needs Backscroll's `postgres` extra: install it.") from error
    return Postgres(location, pool_size=pool_size)
