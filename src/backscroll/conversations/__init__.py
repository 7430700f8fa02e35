"""Conversations: writing, reading, erasing and linking them, and keeping their rosters."""

from backscroll.conversations.eraser import Eraser, Erasure
from backscroll.conversations.linker import Linker
from backscroll.conversations.planning import AddReport
from backscroll.conversations.reader import Conversation, Reader
from backscroll.conversations.roster import Member, Roster
from backscroll.conversations.writer import OnConflict, Writer

__all__ = [
    "AddReport",
    "Conversation",
    "Eraser",
    "Erasure",
    "Linker",
    "Member",
    "OnConflict",
    "Reader",
    "Roster",
    "Writer",
]
