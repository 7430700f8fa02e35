"""Group rooms, and the cursor loop behind them."""

from pydantic import BaseModel, Field


class RoomSettings(BaseModel):
    room_quiet: float = Field(
        default=1, ge=0, description="Seconds of silence that end a burst of messages in a room."
    )
    room_longest_wait: float = Field(
        default=8, gt=0, description="Most seconds that a burst may go on before it is answered."
    )
    room_attempts: int = Field(
        default=2, ge=1, description="Tries at a reply before its failure is reported in the room."
    )
    poll_interval: float = Field(
        default=0.25, gt=0, description="Seconds between looks for other processes' messages."
    )
    lease_seconds: float = Field(
        default=8, gt=0, description="Seconds until a dead process's rooms go to another."
    )
    room_recent: int = Field(
        default=20, ge=0, description="Recent messages a persona sees, besides all of the burst."
    )
