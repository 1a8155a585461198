"""A model's compiled schemas."""

import asyncio

from tabthink.text.prompt import Prompter
from tabthink.text.tokenizer import Grammar, Grammars

#: A program tends to send the same few schemas again and again.
_KEPT = 8


class CompiledSchemas:
    def __init__(self, prompter: Prompter) -> None:
        self._prompter, self._turn = prompter, asyncio.Lock()
        self._grammars: Grammars | None = None
        #: The one that was used longest ago comes first.
        self._compiled: dict[str, Grammar] = {}

    async def get(self, schema: str) -> Grammar:
        """The grammar library loads for the first schema."""
        async with self._turn:
            if self._grammars is None:
                self._grammars = await self._prompter.vocabulary.open_grammars(self._prompter.end_id)
            known = schema in self._compiled
            self._compiled[schema] = (
                self._compiled.pop(schema) if known else await self._grammars.compile(schema)
            )
            if len(self._compiled) > _KEPT:
                del self._compiled[next(iter(self._compiled))]
            return self._compiled[schema]
