"""How messages are searched."""

from pydantic import BaseModel


class RecallSettings(BaseModel):
    pass
