"""Replies that outlive the view: started, saved as they grow, and cleared away."""

from collections.abc import Callable

from tabthink.chat.conversation import now
from tabthink.chat.coordinator import Coordinator
from tabthink.chat.holder import HeldChat
from tabthink.chat.pacer import Pacer
from tabthink.chat.reply import Reply
from tabthink.errors import TabthinkError
from tabthink.model.reply import Request
from tabthink.model.slot import Slot
from tabthink.protocol.conversation import ChatMessage
from tabthink.protocol.generation import Phase

SAVE_INTERVAL = 0.5


class Replies:
    """The only writer of `coordinator.replies`. Replies in different chats run together."""

    def __init__(
        self, coordinator: Coordinator, slot: Slot, explain: Callable[[Exception], TabthinkError]
    ) -> None:
        self._coordinator = coordinator
        self._slot = slot
        self._explain = explain

    async def require_idle(self, chat: str) -> None:
        """Waits for a reply that is about to end, and refuses to wait for another."""
        if (reply := self._coordinator.replies.get(chat)) is not None:
            if reply.control.stop is None and not reply.ended.is_set():
                raise TabthinkError(
                    "busy", "A reply is being written in this chat.", "Wait for it, or stop it."
                )
            await reply.ended.wait()

    def stop(self, chat: str) -> None:
        if (reply := self._coordinator.replies.get(chat)) is not None:
            reply.stop()

    def start(self, held: HeldChat, message: ChatMessage, request: Request) -> None:
        """Queues the writing of `message`. The reply holds the chat until it ends."""
        coordinator, conversation = self._coordinator, held.conversation
        chat = conversation.head.id

        def save() -> None:
            # On a slow disk, saves would otherwise pile up.
            if held.saving.locked():
                saver.ask()
            else:
                coordinator.spawn(coordinator.holder.save(held, listed=False))

        def on_text(phase: Phase, text: str) -> None:
            held.changed.add(message.id)
            coordinator.view.add(chat, message, phase, text)
            saver.ask()

        def on_change() -> None:
            held.changed.add(message.id)
            coordinator.view.show(chat, conversation)
            coordinator.report()
            saver.ask()

        async def finish() -> None:
            await reply.ended.wait()
            saver.cancel()
            held.changed.add(message.id)
            await coordinator.holder.put(held)
            if coordinator.replies.get(chat) is reply:
                del coordinator.replies[chat]
            coordinator.announce(conversation)

        saver = Pacer(SAVE_INTERVAL, save)
        reply = Reply(message, request, on_text=on_text, on_change=on_change, explain=self._explain)
        held.users += 1
        held.changed.add(message.id)
        conversation.head.updated = now()
        # The reply before this one may still be saving. Taking it out first keeps the queue's order.
        coordinator.replies.pop(chat, None)
        coordinator.replies[chat] = reply
        coordinator.view.show(chat, conversation)
        coordinator.spawn(reply.write(self._slot))
        coordinator.spawn(finish())
