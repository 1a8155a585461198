"""Stored chats: import and export. Their modules are imported when first needed, as few visits need them."""

import asyncio
import hashlib
import time
from collections import Counter
from functools import partial

from tabthink.chat.conversation import Conversation, documents_in
from tabthink.chat.coordinator import Coordinator
from tabthink.chat.ports import DocumentStore, Json, Record, Uploads
from tabthink.chat.records import to_record
from tabthink.errors import TabthinkError
from tabthink.protocol.chats import ChatExport, ChatFile, ChatImport, ChatImported, ChatSkipped
from tabthink.protocol.conversation import ChatFailure
from tabthink.protocol.message import answer


class ChatFiles:
    def __init__(self, coordinator: Coordinator, uploads: Uploads, documents: DocumentStore) -> None:
        self._documents = documents
        self._coordinator = coordinator
        self._uploads = uploads
        self._importing = asyncio.Lock()

    async def export(self, command: ChatExport) -> None:
        """Text that could not be saved is exported too."""
        from tabthink.chat import exports, notebook

        skipped: list[ChatSkipped] = []
        if command.chat is None:
            conversations, skipped = await self._all()
            stem = time.strftime("tabthink-chats-%Y-%m-%d")
        else:
            conversations = [await self._coordinator.holder.require(command.chat)]
            stem = exports.file_stem(conversations[0])
        documents = await self._packed(conversations) if command.format == "json" else []
        write, suffix, media_type = {
            "json": (
                partial(exports.to_json, presets=command.presets, documents=documents),
                "json",
                "application/json",
            ),
            "markdown": (partial(exports.to_markdown), "md", "text/markdown"),
            "notebook": (partial(notebook.to_notebook), "ipynb", "application/x-ipynb+json"),
        }[command.format]
        self._coordinator.post(
            answer(ChatFile(f"{stem}.{suffix}", media_type, write(conversations), skipped or None))
        )

    async def _packed(self, conversations: list[Conversation]) -> list[Json]:
        if not (held := documents_in(message for each in conversations for message in each.messages)):
            return []
        await self._documents.load_code()
        from tabthink.documents.travel import pack

        return await pack(self._documents, held)

    async def _store_documents(self, given: list[object], held: set[str]) -> list[ChatSkipped]:
        """Stores those of an export's documents that its chats hold, and gives those that are damaged."""
        await self._documents.load_code()
        from tabthink.documents.travel import unpack

        skipped = []
        for each in given:
            try:
                packed = unpack(each)
            except TabthinkError as error:
                skipped.append(ChatSkipped("documents", ChatFailure.of(error)))
                continue
            if packed.document.id in held:
                await self._documents.add(*packed.stored)
        return skipped

    async def _all(self) -> tuple[list[Conversation], list[ChatSkipped]]:
        holder = self._coordinator.holder
        titles = {head["id"]: head.get("title") for head in await self._coordinator.store.heads()}
        conversations, skipped, faults = [], [], []
        for chat in sorted(titles.keys() | holder.held.keys()):
            try:
                if conversation := await holder.read(chat):
                    conversations.append(conversation)
            except TabthinkError as error:
                faults.append(error)
                skipped.append(ChatSkipped(str(titles.get(chat) or chat), ChatFailure.of(error)))
        if not conversations:
            raise faults[0] if faults else TabthinkError("no_such_chat", "There are no chats to export.")
        return sorted(conversations, key=lambda each: each.head.created), skipped

    async def import_file(self, command: ChatImport) -> None:
        """Adds the file's readable chats in one write, or none. It never overwrites a chat."""
        from tabthink.chat.imports.formats import ChatReader

        coordinator = self._coordinator
        reader = ChatReader(await self._uploads.open(command.url))
        async with self._importing:
            stored = {head["id"] for head in await coordinator.store.heads()} | coordinator.holder.held.keys()
            places = _Places(coordinator, stored)
            records: dict[str, Record] = {}
            read: list[tuple[int, str]] = []
            held: set[str] = set()
            for conversation in reader.conversations():
                held.update(documents_in(conversation.messages))
                head = conversation.head
                head.id = await places.id_for(conversation)
                if head.id not in stored:
                    records[head.id] = to_record(conversation)
                read.append((head.updated, head.id))
                # A running reply goes on between chats.
                await asyncio.sleep(0)
            if reader.documents:
                reader.skipped += await self._store_documents(reader.documents, held)
            await coordinator.store.write(list(records.values()))
        newest = max(read, key=lambda each: (each[1] in records, each[0]))[1]
        coordinator.tabs.tell(newest, True)
        known = len(read) - len(records)
        coordinator.post(
            answer(ChatImported(newest, len(records), known, reader.presets, reader.skipped or None))
        )
        await coordinator.listing.refresh()


class _Places:
    """Finds the ids of one file's chats. They depend only on the chats, so a later import finds its copies."""

    def __init__(self, coordinator: Coordinator, stored: set[str]) -> None:
        self._coordinator = coordinator
        self._stored = stored
        self._given: set[str] = set()
        self._tries: Counter[str] = Counter()

    async def id_for(self, conversation: Conversation) -> str:
        """A free id, or that of a stored chat which says the same."""
        from tabthink.chat.imports.tree import fingerprint

        chat, said = conversation.head.id, fingerprint(conversation)
        seed = f"{chat} {said}"
        while chat in self._given or (chat in self._stored and await self._fingerprint_of(chat) != said):
            self._tries[seed] += 1
            chat = hashlib.sha256(f"{seed} {self._tries[seed]}".encode()).hexdigest()[:16]
        self._given.add(chat)
        return chat

    async def _fingerprint_of(self, chat: str) -> str | None:
        from tabthink.chat.imports.tree import fingerprint

        try:
            conversation = await self._coordinator.holder.read(chat)
        except TabthinkError:
            # A backup is most wanted when the stored chat is damaged.
            return None
        return fingerprint(conversation) if conversation else None
