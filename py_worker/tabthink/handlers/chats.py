"""Stored chats: listing, opening, changing and deleting them."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from tabthink.chat.conversation import Conversation, documents_in
from tabthink.chat.coordinator import Coordinator
from tabthink.chat.documents import ChatDocuments, MemoryDocuments
from tabthink.chat.holder import HEAD
from tabthink.chat.ports import DocumentStore, Store, Tabs, Uploads
from tabthink.chat.replies import Replies
from tabthink.errors import TabthinkError
from tabthink.handlers.chats_files import ChatFiles
from tabthink.handlers.chats_replies import ChatReplies
from tabthink.protocol import chats
from tabthink.protocol.message import Command, answer
from tabthink.worker import Worker, explain

C = TypeVar("C", bound=Command)

#: How many deleted chats are kept in memory for undoing. They leave the disk at once.
UNDO_DEPTH = 100


class StoredChats:
    """Registers every `chat_` command."""

    def __init__(
        self,
        worker: Worker,
        store: Store,
        tabs: Tabs,
        uploads: Uploads,
        documents: DocumentStore | None = None,
    ) -> None:
        documents = self._documents = documents or MemoryDocuments()
        self.coordinator = Coordinator(
            store, tabs, documents, worker.post, partial(worker.spawn, command="chat_background")
        )
        self._worker = worker
        self._replies = Replies(self.coordinator, worker.active, explain)
        #: Each with the function that stores its documents again.
        self._deleted: dict[str, tuple[Conversation, Callable[[], Awaitable[None]]]] = {}
        writing = ChatReplies(self.coordinator, self._replies, worker, ChatDocuments(documents))
        files = ChatFiles(self.coordinator, uploads, documents)
        self._in_order(chats.ChatOpen, lambda command: self.coordinator.open(command.chat))
        self._in_order(chats.ChatSelect, self._select)
        self._in_order(chats.ChatChange, self._change)
        self._in_order(chats.ChatKeepRun, self._keep_run)
        # A command that holds the order may be waiting for this very call to end.
        worker.on(chats.ChatRan, writing.sandbox.receive)
        self._in_order(chats.ChatDelete, self._delete)
        self._in_order(chats.ChatRestore, self._restore)
        self._in_order(chats.ChatSend, writing.send)
        self._in_order(chats.ChatMeasure, writing.measure)
        self._in_order(chats.ChatRegenerate, writing.regenerate)
        self._in_order(chats.ChatDoubleCheck, writing.double_check)
        self._in_order(chats.ChatContinue, writing.resume)
        self._in_order(chats.ChatStop, writing.stop)
        self._in_order(chats.ChatAnswerNow, writing.answer_now)
        worker.on(chats.ChatList, self._list)
        worker.on(chats.ChatPrepareSearch, lambda _: store.prepare_search())
        worker.on(chats.ChatFlush, self._flush)
        worker.on(chats.ChatExport, files.export)
        worker.on(chats.ChatImport, files.import_file)

    def _in_order(self, command: type[C], handler: Callable[[C], Awaitable[None]]) -> None:
        async def ordered(given: C) -> None:
            async with self.coordinator.order:
                await handler(given)

        self._worker.on(command, ordered)

    async def _list(self, command: chats.ChatList) -> None:
        self.coordinator.listing.asked = command
        await self.coordinator.listing.refresh()

    async def _flush(self, _: chats.ChatFlush) -> None:
        for held in list(self.coordinator.holder.held.values()):
            await self.coordinator.holder.save(held)

    async def _select(self, command: chats.ChatSelect) -> None:
        async with self.coordinator.editing(command.chat) as held:
            held.conversation.select(command.message)
            held.changed.add(HEAD)

    async def _change(self, command: chats.ChatChange) -> None:
        async with self.coordinator.editing(command.chat) as held:
            if command.title is not None:
                held.conversation.name(command.title)
            if command.settings is not None:
                held.conversation.head.settings = command.settings
            held.changed.add(HEAD)

    async def _keep_run(self, command: chats.ChatKeepRun) -> None:
        async with self.coordinator.editing(command.chat) as held:
            message = held.conversation.get(command.message)
            message.runs = [*(run for run in message.runs or [] if run.code != command.run.code), command.run]
            held.changed.add(message.id)

    async def _delete(self, command: chats.ChatDelete) -> None:
        coordinator, chat = self.coordinator, command.chat
        self._replies.stop(chat)
        await self._replies.require_idle(chat)
        held = await coordinator.holder.take(chat)
        documents = documents_in(held.conversation.messages)
        try:
            put_back = await self._documents.set_aside(sorted({*documents, *command.documents}))
            await coordinator.holder.delete(held)
        finally:
            await coordinator.holder.put(held)
        self._deleted[chat] = held.conversation, put_back
        if len(self._deleted) > UNDO_DEPTH:
            del self._deleted[next(iter(self._deleted))]
        coordinator.post(answer(chats.ChatDeleted(chat, held.conversation.head.title, documents or None)))
        coordinator.view.show(chat, None)
        coordinator.spawn(coordinator.listing.refresh())

    async def _restore(self, command: chats.ChatRestore) -> None:
        if command.chat not in self._deleted:
            raise TabthinkError(
                "no_such_chat", "This chat can no longer be brought back.", params={"reason": "restore"}
            )
        conversation, put_back = self._deleted[command.chat]
        # An import may have brought it back already, and that copy may have grown since.
        if await self.coordinator.holder.read(command.chat) is None:
            async with self.coordinator.editing(conversation) as held:
                held.put_back = put_back
        else:
            await put_back()
        del self._deleted[command.chat]
