"""Stored chats: asking for replies, and steering them."""

from tabthink.attempts.best import nth_attempt
from tabthink.chat import rounds
from tabthink.chat.conversation import Conversation, now
from tabthink.chat.coordinator import Coordinator
from tabthink.chat.documents import ChatDocuments
from tabthink.chat.history import check_size, request_for, turns
from tabthink.chat.holder import HeldChat
from tabthink.chat.replies import Replies
from tabthink.chat.reply import Generate
from tabthink.chat.sandbox import Sandbox
from tabthink.errors import TabthinkError
from tabthink.protocol import chats
from tabthink.protocol.conversation import ChatFailure, ChatMessage
from tabthink.protocol.documents import ReadingChoice
from tabthink.protocol.message import answer
from tabthink.reply.request import Request
from tabthink.worker import Worker

CONTINUABLE = ("length", "interrupted", "timeout", "cut", "error")
_LOOP_PENALTY = 1.5


class ChatReplies:
    """Whatever can be refused is refused before the chat is changed."""

    def __init__(
        self, coordinator: Coordinator, replies: Replies, worker: Worker, documents: ChatDocuments
    ) -> None:
        self.sandbox = Sandbox(coordinator.post)
        self._documents = documents
        self._coordinator = coordinator
        self._replies = replies
        self._worker = worker
        self._active = worker.active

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
            effort = await self._effort_for(path, path[-1].reading, command.effort)
            question = conversation.add(path[-1].parent, "user", command.text)
            question.attachments, question.reading = command.attachments or None, path[-1].reading
            held.changed.add(question.id)
            if command.chat is None:
                conversation.name()
            reply = conversation.add(question.id, "assistant", "")
            self._begin(held, reply, request, effort)
        self._coordinator.post(answer(chats.ChatAccepted(conversation.head.id, reply.id)))

    async def regenerate(self, command: chats.ChatRegenerate) -> None:
        await self._replies.require_idle(command.chat)
        async with self._coordinator.editing(command.chat) as held:
            conversation = held.conversation
            message = conversation.get(command.message)
            parent = message.parent if message.role == "assistant" else message.id
            path = conversation.path(parent)
            request = self._fitting(request_for(conversation.head.settings, path))
            reading = command.reading or message.reading
            effort = await self._effort_for(path, reading or path[-1].reading, command.effort)
            reply = conversation.add(parent, "assistant", "")
            reply.reading = reading
            self._begin(held, reply, request, effort)

    async def double_check(self, command: chats.ChatDoubleCheck) -> None:
        await self._replies.require_idle(command.chat)
        async with self._coordinator.editing(command.chat) as held:
            conversation = held.conversation
            message = conversation.get(command.message)
            if message.role != "assistant" or message.state not in rounds.WHOLE:
                raise TabthinkError("not_finished", "Only a finished reply can be double-checked.")
            request = self._fitting(
                request_for(conversation.head.settings, conversation.path(message.parent))
            )
            count = self._active.require().cheap_attempts(request.messages)
            self._write(held, rounds.enlist(conversation, message, count - 1))

    async def resume(self, command: chats.ChatContinue) -> None:
        await self._replies.require_idle(command.chat)
        async with self._coordinator.editing(command.chat) as held:
            conversation = held.conversation
            message = conversation.get(command.message)
            if message.state not in CONTINUABLE:
                raise TabthinkError("not_continuable", "This message is not a reply that was cut short.")
            self._fitting(request_for(conversation.head.settings, conversation.path(message.parent)))
            # Attempts that were cut together go on together. One that the vote had no need of goes on alone.
            cut = [each for each in rounds.members(conversation, message) if _was_cut(each)]
            self._write(held, cut if _was_cut(message) else [message])

    async def stop(self, command: chats.ChatStop) -> None:
        self._replies.stop(command.chat)

    async def answer_now(self, command: chats.ChatAnswerNow) -> None:
        if (writing := self._coordinator.replies.get(command.chat)) is not None:
            writing.answer_now()

    async def measure(self, command: chats.ChatMeasure) -> None:
        """Says nothing with no model or no such chat, since the page asks without being told to."""
        if command.chat is None:
            conversation: Conversation | None = Conversation.start(command.settings)
        else:
            conversation = await self._coordinator.holder.read(command.chat)
        if conversation is None or self._active.replier is None:
            return
        try:
            path = _with_draft(conversation, command)
            usage = self._active.replier.measure(request_for(conversation.head.settings, path).messages)
        except TabthinkError as error:
            self._coordinator.post(chats.ChatUsage(command.chat, 0, 0, failure=ChatFailure.of(error)))
            return
        kept = [message.id for message in turns(path) if message.role != "system"][usage.dropped_messages :]
        first_kept = kept[0] if kept and usage.dropped_messages else None
        self._coordinator.post(chats.ChatUsage(command.chat, usage.prompt_tokens, usage.context, first_kept))

    async def _effort_for(
        self, path: list[ChatMessage], reading: ReadingChoice | None, effort: chats.Effort
    ) -> chats.Effort | None:
        """None for a table from each file, which has no attempts."""
        return None if await self._documents.asks_each(path, reading) else effort

    def _begin(
        self, held: HeldChat, reply: ChatMessage, request: Request, effort: chats.Effort | None
    ) -> None:
        count = (effort and request.options.attempts) or 1
        if effort == "harder" and count == 1:
            count = self._active.require().cheap_attempts(request.messages)
        others = rounds.enlist(held.conversation, reply, count - 1) if count > 1 else []
        self._write(held, [reply, *others], thinks=effort != "quick")

    def _write(self, held: HeldChat, replies: list[ChatMessage], *, thinks: bool = True) -> None:
        """Starts a reply, or attempts of one round, each from the text that it has."""
        conversation, asked = held.conversation, []
        path = conversation.path(replies[0].parent)
        places = [attempt.id for attempt in rounds.members(conversation, replies[0])]
        for reply in replies:
            request = nth_attempt(
                request_for(conversation.head.settings, path, reply), places.index(reply.id)
            )
            if not thinks:
                request.options.thinking_budget = 0
            if (
                reply.content
                and reply.state == "length"
                and any(it.kind == "loop" for it in reply.notices or [])
            ):
                # Without this, an answer that was ended for repeating itself would only do so again.
                request.options.presence_penalty, request.varied = _LOOP_PENALTY, True
            asked.append((reply, request))
        generate = self._python(conversation, path)
        prepare = self._documents.preparation(path, replies, calls=generate is not None)
        # A document may change what a question means, so no answer is judged.
        judge = None if prepare else self._worker.judge
        self._replies.start(held, asked, judge, prepare, generate)

    def _python(self, conversation: Conversation, path: list[ChatMessage]) -> Generate | None:
        # A server, which tells no context, is offered no tools.
        if not (conversation.head.settings.python and self._active.require().measure([]).context):
            return None
        from tabthink.chat.calls import PythonCalls

        return PythonCalls(self.sandbox, conversation.head.id, path).generate

    def _fitting(self, request: Request) -> Request:
        if not request.messages:
            raise TabthinkError("empty_history", "There is no message to reply to.")
        self._active.require().measure(request.messages)
        return request


def _was_cut(message: ChatMessage) -> bool:
    return message.state in CONTINUABLE and not (message.attempt and message.attempt.spared)


def _with_draft(conversation: Conversation, command: chats.ChatSend) -> list[ChatMessage]:
    """The path that the command's message would end. That message has the id 0."""
    reading = command.reading
    if command.replaces is not None:
        replaced = conversation.get(command.replaces)
        parent, reading = replaced.parent, reading or replaced.reading
    else:
        parent = conversation.head.leaf if command.parent is None else command.parent
        # A message that was written during a vote follows the attempt that won it.
        if parent and any(
            each.id == conversation.head.leaf
            for each in rounds.members(conversation, conversation.get(parent))
        ):
            parent = conversation.head.leaf
    draft = ChatMessage(
        0, parent, "user", command.text, now(), attachments=command.attachments, reading=reading
    )
    check_size(draft)
    return [*conversation.path(parent), draft]
