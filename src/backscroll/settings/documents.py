"""How documents are searched."""

from pydantic import BaseModel


class DocumentSettings(BaseModel):
    pass
