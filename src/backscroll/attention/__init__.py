"""What each person should be told, and what they missed. None of it needs a chat model."""

from backscroll.attention.audience import Assessment
from backscroll.attention.catchup import CatchUp, Missed
from backscroll.attention.causes import Cause, Item, Priority
from backscroll.attention.choices import parse_changes
from backscroll.attention.markers import Marker
from backscroll.attention.notifications import Notification
from backscroll.attention.overviews import Overview
from backscroll.attention.service import Attention
from backscroll.attention.user_context import UserContext
from backscroll.settings.preferences import Preferences

__all__ = [
    "Assessment",
    "Attention",
    "CatchUp",
    "Cause",
    "Item",
    "Marker",
    "Missed",
    "Notification",
    "Overview",
    "Preferences",
    "Priority",
    "UserContext",
    "parse_changes",
]
