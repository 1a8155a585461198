"""Stored chats: asking for replies, and steering them."""

from tabthink.chat.conversation import Conversation, now
from tabthink.chat.coordinator import Coordinator
from tabthink.chat.history import check_size, request_for, turns
from tabthink.chat.replies import Replies
from tabthink.errors import TabthinkError
from tabthink.model.reply import Request
from tabthink.model.slot import Slot
from tabthink.protocol import chats
from tabthink.protocol.conversation import ChatFailure, ChatMessage
from tabthink.protocol.message import answer

CONTINUABLE = ("length", "interrupted", "timeout", "cut", "error")


class ChatReplies:
    """Whatever can be refused is refused before the chat is changed."""

    def __init__(self, coordinator: Coordinator, replies: Replies, slot: Slot) -> None:
        self._coordinator = coordinator
        self._replies = replies
        self._slot = slot

    async def send(self, command: chats.ChatSend) -> None:
        if not command.text.strip() and not command.attachments:
            raise TabthinkError("empty_message", "The message is empty.")
        if command.chat is not None:
            await self._replies.require_idle(command.chat)
        held_chat = Conversation.start(command.settings) if command.chat is None else command.chat
        async with self._coordinator.editing(held_chat) as held:
            conversation = held.conversation
            path = _with_draft(conversation, command)
            request = self._fitting(request_for(conversation.head.settings, path))
            question = conversation.add(path[-1].parent, "user", command.text)
            question.attachments = command.attachments or None
            held.changed.add(question.id)
            if command.chat is None:
                conversation.name()
            reply = conversation.add(question.id, "assistant", "")
            self._replies.start(held, reply, request)
        self._coordinator.post(answer(chats.ChatAccepted(conversation.head.id, reply.id)))

    async def regenerate(self, command: chats.ChatRegenerate) -> None:
        await self._replies.require_idle(command.chat)
        async with self._coordinator.editing(command.chat) as held:
            conversation = held.conversation
            message = conversation.get(command.message)
            parent = message.parent if message.role == "assistant" else message.id
            request = self._fitting(request_for(conversation.head.settings, conversation.path(parent)))
            self._replies.start(held, conversation.add(parent, "assistant", ""), request)

    async def resume(self, command: chats.ChatContinue) -> None:
        await self._replies.require_idle(command.chat)
        async with self._coordinator.editing(command.chat) as held:
            conversation = held.conversation
            message = conversation.get(command.message)
            if message.state not in CONTINUABLE:
                raise TabthinkError("not_continuable", "This message is not a reply that was cut short.")
            request = request_for(conversation.head.settings, conversation.path(message.parent), message)
            self._replies.start(held, message, self._fitting(request))

    async def stop(self, command: chats.ChatStop) -> None:
        self._replies.stop(command.chat)

    async def answer_now(self, command: chats.ChatAnswerNow) -> None:
        if (reply := self._coordinator.replies.get(command.chat)) is not None:
            reply.control.answer_now = True

    async def measure(self, command: chats.ChatMeasure) -> None:
        """Says nothing with no model or no such chat, since the page asks without being told to."""
        if command.chat is None:
            conversation: Conversation | None = Conversation.start(command.settings)
        else:
            conversation = await self._coordinator.holder.read(command.chat)
        if conversation is None or self._slot.replier is None:
            return
        try:
            path = _with_draft(conversation, command)
            usage = self._slot.replier.measure(request_for(conversation.head.settings, path).messages)
        except TabthinkError as error:
            self._coordinator.post(chats.ChatUsage(command.chat, 0, 0, failure=ChatFailure.of(error)))
            return
        kept = [message.id for message in turns(path) if message.role != "system"][usage.dropped_messages :]
        first_kept = kept[0] if kept and usage.dropped_messages else None
        self._coordinator.post(chats.ChatUsage(command.chat, usage.prompt_tokens, usage.context, first_kept))

    def _fitting(self, request: Request) -> Request:
        if not request.messages:
            raise TabthinkError("empty_history", "There is no message to reply to.")
        self._slot.require().measure(request.messages)
        return request


def _with_draft(conversation: Conversation, command: chats.ChatSend) -> list[ChatMessage]:
    """The path that the command's message would end. That message has the id 0."""
    if command.replaces is not None:
        parent = conversation.get(command.replaces).parent
    else:
        parent = conversation.head.leaf if command.parent is None else command.parent
    draft = ChatMessage(0, parent, "user", command.text, now(), attachments=command.attachments)
    check_size(draft)
    return [*conversation.path(parent), draft]
