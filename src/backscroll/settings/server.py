"""The HTTP server."""

from pydantic import BaseModel, Field, SecretStr


class ServerSettings(BaseModel):
    host: str = Field(default="127.0.0.1", description="The address that `serve` listens on.")
    port: int = Field(default=8000, ge=0, le=65535, description="Its port; 0 picks a free one.")
    api_key: SecretStr | None = Field(
        default=None, description="A service key of your own, in place of one made on first start."
    )
    allowed_hosts: str = Field(
        default="",
        description="Host names, separated by commas, under which a reverse proxy reaches a "
        "server that listens on loopback.",
    )
    max_body_mb: float = Field(default=20, gt=0, description="Largest request body, in MB.")
    max_upload_mb: float = Field(default=2000, gt=0, description="Largest uploaded export, in MB.")
    rate_limit: int = Field(
        default=60_000, ge=1, description="Requests a minute that one service key may make."
    )
    user_rate_limit: int = Field(
        default=1_200, ge=1, description="Requests a minute that one user key may make."
    )
    shutdown_grace: int = Field(
        default=120, ge=0, description="Seconds that a stopping server gives replies in progress."
    )
