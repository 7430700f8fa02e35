"""The database, and the indexing that follows its writes."""

from typing import Literal

from platformdirs import user_data_path
from pydantic import BaseModel, Field


class StorageSettings(BaseModel):
    db: str = Field(
        default_factory=lambda: str(user_data_path("backscroll") / "backscroll.db"),
        min_length=1,
        repr=False,  # a URL can hold a password
        description="A SQLite file or a `postgresql://` URL. By default in your data folder.",
    )
    pool_size: int = Field(
        default=8, ge=2, description="Most Postgres connections a process opens."
    )
    cache_mb: float = Field(default=512, gt=0, description="Cap on the search cache, in MB.")
    retention_days: float | None = Field(
        default=None, gt=0, description="The worker erases messages older than this."
    )
    worker: bool = Field(default=True, description="Embed in the background of this process.")
    lazy: bool = Field(
        default=False, description="Embed only what a search is about to need. Stops the worker."
    )
    worker_interval: float = Field(
        default=2, gt=0, description="Seconds between the worker's looks at the backlog."
    )
    worker_batch_size: int = Field(
        default=64, ge=1, description="Texts a worker claims and stores at a time."
    )
    worker_threshold: int = Field(
        default=1, ge=1, description="New messages that wake the worker before its interval ends."
    )
    worker_lease: float = Field(
        default=10, gt=0, description="Seconds until a dead worker's share goes to another."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        default="warning", description="Least level that the command logs."
    )
