"""Conversations in which personas answer bursts of messages."""

from backscroll.rooms.events import RoomEvent
from backscroll.rooms.outlet import Outlet
from backscroll.rooms.room import Room, Rooms, pending

__all__ = ["Outlet", "Room", "RoomEvent", "Rooms", "pending"]
