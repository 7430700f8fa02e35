"""Group rooms."""

from pydantic import BaseModel


class RoomSettings(BaseModel):
    pass
