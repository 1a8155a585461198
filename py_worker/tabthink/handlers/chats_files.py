"""Stored chats: import and export. Their modules are imported when first needed, as few visits need them."""

import asyncio
import hashlib
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack
from functools import partial

from tabthink.chat.conversation import Conversation, documents_in
from tabthink.chat.coordinator import Coordinator
from tabthink.chat.ports import DocumentStore, Uploads
from tabthink.chat.records import to_record
from tabthink.errors import TabthinkError
from tabthink.protocol.chats import ChatExport, ChatFile, ChatImport, ChatImported, ChatSkipped
from tabthink.protocol.conversation import ChatFailure
from tabthink.protocol.message import answer

#: Characters of an export after which a part is sent.
_PART = 4_000_000
_KINDS = {
    "json": ("json", "application/json"),
    "markdown": ("md", "text/markdown"),
    "notebook": ("ipynb", "application/x-ipynb+json"),
}


class ChatFiles:
    def __init__(self, coordinator: Coordinator, uploads: Uploads, documents: DocumentStore) -> None:
        self._documents = documents
        self._coordinator = coordinator
        self._uploads = uploads
        self._importing = asyncio.Lock()
        #: The parts of two exports must not mingle.
        self._exporting = asyncio.Lock()

    async def export(self, command: ChatExport) -> None:
        """Text that could not be saved is exported too."""
        from tabthink.chat import exports

        skipped: list[ChatSkipped] = []
        if command.chat is None:
            conversations, skipped = await self._all(
                required=not (command.presets and command.format == "json")
            )
            stem = time.strftime("tabthink-chats-%Y-%m-%d")
        else:
            conversations = [await self._coordinator.holder.require(command.chat)]
            stem = exports.file_stem(conversations[0])
        suffix, media_type = _KINDS[command.format]
        file, pieces, size = partial(ChatFile, f"{stem}.{suffix}", media_type), [], 0
        async with self._exporting:
            async for piece in self._text_of(command, conversations):
                pieces.append(piece)
                if command.in_parts and (size := size + len(piece)) > _PART:
                    self._coordinator.post(answer(file("".join(pieces), more=True)))
                    pieces, size = [], 0
            self._coordinator.post(answer(file("".join(pieces), skipped or None)))

    async def _text_of(self, command: ChatExport, conversations: list[Conversation]) -> AsyncIterator[str]:
        from tabthink.chat import exports, notebook

        if command.format != "json":
            write = exports.to_markdown if command.format == "markdown" else notebook.to_notebook
            yield write(conversations)
            return
        held = documents_in(message for each in conversations for message in each.messages)
        with ExitStack() as holds:
            documents = None
            if held:
                # A chat may be deleted while its documents are still being written out.
                holds.callback(await self._documents.hold(held))
                await self._documents.load_code()
                from tabthink.documents.travel import pack

                documents = pack(self._documents, held)
            async for piece in exports.to_json(conversations, command.presets, documents):
                yield piece

    async def _all(self, *, required: bool) -> tuple[list[Conversation], list[ChatSkipped]]:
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
        if required and not conversations:
            raise faults[0] if faults else TabthinkError("no_such_chat", "There are no chats to export.")
        return sorted(conversations, key=lambda each: each.head.created), skipped

    async def import_file(self, command: ChatImport) -> None:
        """Stores no chat until the whole file has been read, and never overwrites one."""
        from tabthink.chat.imports.formats import ChatReader
        from tabthink.chat.imports.large import LargeExport, is_large_export

        coordinator, file = self._coordinator, await self._uploads.open(command.url)
        reader = LargeExport(file) if is_large_export(file) else ChatReader(file)
        async with self._importing:
            with ExitStack() as holds:
                await self._store_documents(reader.scan(), reader.skipped, holds)
                try:
                    newest, added, known = await self._store_chats(reader.batches(), reader.skipped)
                finally:
                    coordinator.spawn(coordinator.listing.refresh())
        coordinator.post(answer(ChatImported(newest, added, known, reader.presets, reader.skipped or None)))

    async def _store_documents(
        self, scanned: Iterator[object], skipped: list[ChatSkipped], holds: ExitStack
    ) -> None:
        """Stores those of a file's documents that its chats hold. If the import fails, nothing holds them."""
        held: set[str] = set()
        for each in scanned:
            # A running reply goes on meanwhile.
            await asyncio.sleep(0)
            if isinstance(each, Conversation):
                if more := set(documents_in(each.messages)) - held:
                    holds.callback(await self._documents.hold(sorted(more)))
                    held |= more
                continue
            await self._documents.load_code()
            from tabthink.documents.travel import unpack

            try:
                packed = unpack(each)
            except TabthinkError as error:
                skipped.append(ChatSkipped("documents", ChatFailure.of(error)))
                continue
            if packed.document.id in held:
                await self._documents.add(*packed.stored)

    async def _store_chats(
        self, batches: Iterator[list[Conversation]], skipped: list[ChatSkipped]
    ) -> tuple[str | None, int, int]:
        """Gives the newest chat, preferring one that is new here; how many were added; and how many were known."""
        coordinator = self._coordinator
        stored = {head["id"] for head in await coordinator.store.heads()} | coordinator.holder.held.keys()
        places, read = _Places(coordinator, stored), list[tuple[bool, int, str]]()
        for batch in batches:
            records, earlier = [], len(read)
            for conversation in batch:
                head = conversation.head
                head.id = await places.id_for(conversation)
                if head.id not in stored:
                    records.append(to_record(conversation))
                read.append((head.id not in stored, head.updated, head.id))
                await asyncio.sleep(0)
            try:
                await coordinator.store.write(records)
            except TabthinkError as error:
                if not earlier:
                    raise
                del read[earlier:]
                skipped += [ChatSkipped(each["head"]["title"], ChatFailure.of(error)) for each in records]
            if read:
                coordinator.tabs.tell(max(read)[2], True)
        added = sum(is_new for is_new, _, _ in read)
        return max(read)[2] if read else None, added, len(read) - added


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
