import asyncio
from datetime import timedelta

from backscroll.messages import utc_now
from backscroll.notify import Notifier


async def drain(memory):
    """Run a notifier until it has nothing to do, and return what it delivered."""
    got = []
    async with Notifier(memory, on_notification=got.append) as notifier:
        await asyncio.wait_for(notifier.idle(), 60)
    return got


def hours_around_now():
    now, hour = utc_now(), timedelta(hours=1)
    return f"{now - hour:%H:%M}-{now + hour:%H:%M}"
