"""Stored chats: import and export."""

import asyncio
import time

from tabthink.chat import exports
from tabthink.chat.conversation import Conversation, new_id
from tabthink.chat.notebook import to_notebook
from tabthink.chat.ports import Record, Uploads
from tabthink.chat.records import to_record
from tabthink.chat.session import Session
from tabthink.errors import TabthinkError
from tabthink.protocol.chats import ChatExport, ChatFile, ChatImport, ChatImported

WRITERS = {
    "json": (exports.to_json, "json", "application/json"),
    "markdown": (exports.to_markdown, "md", "text/markdown"),
    "notebook": (to_notebook, "ipynb", "application/x-ipynb+json"),
}


class ChatFiles:
    def __init__(self, session: Session, uploads: Uploads) -> None:
        self._session = session
        self._uploads = uploads
        self._importing = asyncio.Lock()

    async def export(self, command: ChatExport) -> None:
        """Text that could not be saved is exported too."""
        if command.chat is None:
            conversations, stem = await self._all(), time.strftime("tabthink-chats-%Y-%m-%d")
        else:
            conversations = [await self._session.desk.require(command.chat)]
            stem = exports.file_stem(conversations[0])
        write, suffix, media_type = WRITERS[command.format]
        self._session.post(ChatFile(f"{stem}.{suffix}", media_type, write(conversations)))

    async def _all(self) -> list[Conversation]:
        desk = self._session.desk
        chats = {head["id"] for head in await self._session.store.heads()} | desk.held.keys()
        conversations = [conversation for chat in chats if (conversation := await desk.read(chat))]
        if not conversations:
            raise TabthinkError("no_such_chat", "There are no chats to export.")
        return sorted(conversations, key=lambda each: (each.head.created, each.head.id))

    async def bring(self, command: ChatImport) -> None:
        """Adds all of a file's chats in one write, or none. It never overwrites a chat."""
        # These would slow every start, and few visits import.
        from tabthink.chat.imports.formats import conversations_of
        from tabthink.chat.imports.tree import fingerprint

        session = self._session
        file = await self._uploads.open(command.url)
        async with self._importing:
            stored = {head["id"] for head in await session.store.heads()} | session.desk.held.keys()
            records: dict[str, Record] = {}
            brought: list[tuple[int, str]] = []
            for conversation in conversations_of(file):
                head = conversation.head
                known = await session.desk.read(head.id) if head.id in stored else None
                if known is None or fingerprint(known) != fingerprint(conversation):
                    if known is not None or head.id in records:
                        head.id = new_id()
                    records[head.id] = to_record(conversation)
                brought.append((head.updated, head.id))
                # A running reply goes on between chats.
                await asyncio.sleep(0)
            await session.store.write(list(records.values()))
        newest = max(brought, key=lambda each: (each[1] in records, each[0]))[1]
        session.tabs.tell(newest, True)
        session.post(ChatImported(newest, len(records), len(brought) - len(records)))
        await session.listing.refresh()
