"""Replies that outlive the view: started, saved as they grow, and cleared away."""

from collections.abc import Callable

from tabthink.chat.conversation import now
from tabthink.chat.coordinator import Coordinator
from tabthink.chat.holder import HeldChat
from tabthink.chat.reply import Generate, Prepare, Reply
from tabthink.chat.throttle import Throttle
from tabthink.chat.writing import Writing
from tabthink.check.judge import Judge
from tabthink.errors import TabthinkError
from tabthink.protocol.conversation import ChatMessage
from tabthink.protocol.generation import Phase
from tabthink.reply.active import ActiveReplier
from tabthink.reply.request import Request

SAVE_INTERVAL = 0.5


class Replies:
    """The only writer of `coordinator.replies`. Replies in different chats run together."""

    def __init__(
        self, coordinator: Coordinator, active: ActiveReplier, explain: Callable[[Exception], TabthinkError]
    ) -> None:
        self._coordinator = coordinator
        self._active = active
        self._explain = explain

    async def require_idle(self, chat: str) -> None:
        """Waits if the chat's reply is about to end. Raises `busy` if it is not."""
        if (writing := self._coordinator.replies.get(chat)) is not None:
            if not writing.ending:
                raise TabthinkError(
                    "busy", "A reply is being written in this chat.", "Wait for it, or stop it."
                )
            await writing.ended.wait()

    def stop(self, chat: str) -> None:
        if (writing := self._coordinator.replies.get(chat)) is not None:
            writing.stop()

    def start(
        self,
        held: HeldChat,
        asked: list[tuple[ChatMessage, Request]],
        judge: Judge | None,
        prepare: Prepare | None,
        generate: Generate | None,
    ) -> None:
        """Starts to write a reply, or attempts of one round. They hold the chat until they end."""
        coordinator, conversation = self._coordinator, held.conversation
        chat = conversation.head.id

        def save() -> None:
            # On a slow disk, saves would otherwise pile up.
            if held.saving.locked():
                saver.ask()
            else:
                coordinator.spawn(coordinator.holder.save(held, listed=False))

        def on_text(message: ChatMessage, phase: Phase, text: str) -> None:
            held.changed.add(message.id)
            coordinator.view.add(chat, message, phase, text)
            saver.ask()

        def on_change(*messages: ChatMessage) -> None:
            held.changed.update(message.id for message in messages)
            if any(map(coordinator.view.shows, messages)):
                coordinator.view.show(chat, conversation)
            coordinator.report()
            saver.ask()

        async def finish() -> None:
            try:
                await writing.follow(judge, on_change)
            finally:
                saver.cancel()
                held.changed.update(message.id for message, _ in asked)
                await coordinator.holder.put(held)
                if coordinator.replies.get(chat) is writing:
                    del coordinator.replies[chat]
                coordinator.announce(conversation)

        saver = Throttle(SAVE_INTERVAL, save)
        replies = [
            Reply(*each, on_text=on_text, on_change=on_change, explain=self._explain) for each in asked
        ]
        writing = Writing(conversation, replies, self._active)
        held.users += 1
        held.changed.update(message.id for message in writing.attempts)
        conversation.head.updated = now()
        # The reply before this one may still be saving. Taking it out first keeps the queue's order.
        coordinator.replies.pop(chat, None)
        coordinator.replies[chat] = writing
        coordinator.view.show(chat, conversation)
        for reply in replies:
            coordinator.spawn(reply.write(self._active, prepare, generate))
        coordinator.spawn(finish())
