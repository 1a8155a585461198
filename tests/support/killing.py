"""Ends a test's browser as a crash would."""

import time
from contextlib import suppress

import psutil
from playwright.sync_api import Error


def _command(process):
    """Empty for a process that has ended."""
    try:
        return " ".join(process.cmdline())
    except psutil.Error:
        return ""


def killer(context, profile):
    """Finds the processes of a persistent context, and gives the function that kills them."""
    children = psutil.Process().children(recursive=True)
    browser = next(child for child in children if f"--user-data-dir={profile}" in _command(child))
    processes = [browser, *browser.children(recursive=True)]

    def kill():
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        with suppress(Error):
            context.close()
        while any(map(_command, processes)):
            time.sleep(0.05)

    return kill
