"""Backscroll on Telegram: a whole bot, and the middleware that it is built on."""

from backscroll.telegram.bot import run_bot
from backscroll.telegram.middleware import MemoryMiddleware
from backscroll.telegram.updates import poll

__all__ = ["MemoryMiddleware", "poll", "run_bot"]
