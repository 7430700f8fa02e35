import asyncio


async def until(condition, seconds=60):
    """Wait for a condition to hold, and return its value."""
    async with asyncio.timeout(seconds):
        while not (value := condition()):
            await asyncio.sleep(0.01)
    return value
