"""The Checker port over dist/checker.js."""

import json
from typing import Any

import tabthink_host as host
from pyodide.ffi import JsException

from tabthink.check.verdict import Verdict
from tabthink.errors import TabthinkError


class BrowserChecker:
    def __init__(self) -> None:
        self._link: Any = None

    async def open(self) -> None:
        if self._link is None:
            self._link = host.checker.start()
            # The first check loads SymPy, and builds the parser.
            await self.check("Solve 2x = 2", "\\boxed{1}")

    async def check(self, question: str, answer: str) -> Verdict:
        try:
            return Verdict(*json.loads(await self._link.ask(json.dumps([question, answer]))))
        except JsException as error:
            raise TabthinkError("checker_failed", str(error)) from None

    def close(self) -> None:
        if self._link is not None:
            self._link.close()
            self._link = None
