"""The HTTP server."""

from pydantic import BaseModel


class ServerSettings(BaseModel):
    pass
