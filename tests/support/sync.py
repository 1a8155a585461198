import asyncio
from concurrent.futures import ThreadPoolExecutor


def wait(coroutine):
    """Runs a coroutine from a browser test, whose thread already has Playwright's loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()
