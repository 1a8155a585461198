"""What the page is told of the chat in view: a snapshot, then deltas, with no gap and no repeat."""

from collections.abc import Callable

from tabthink.chat.conversation import Conversation
from tabthink.chat.rounds import tally_of
from tabthink.chat.throttle import Throttle
from tabthink.protocol.chats import ChatDelta, ChatSnapshot, ChatStep
from tabthink.protocol.conversation import ChatMessage, ReplyStats
from tabthink.protocol.generation import Phase
from tabthink.protocol.message import Event

#: Seconds between deltas. Each draws a frame, which takes the GPU from the model for a few milliseconds, so text
#: that comes faster than anyone reads (past 150 tokens/s) is sent less often still.
DELTA_INTERVAL, LONGEST_INTERVAL = 0.05, 0.15
_BRISK = 150


class View:
    """Nothing here awaits, so no text can arrive between a snapshot and the dropping of what it covers.

    Events share objects with the conversation: `post` must encode them at once.
    """

    def __init__(self, post: Callable[[Event], None]) -> None:
        self.chat: str | None = None
        #: Called with each chat that is shown, or None for one that is gone or that another tab is writing.
        self.on_show: Callable[[Conversation | None], None] = lambda _: None
        self._post = post
        self._shown: dict[int, ChatMessage] = {}
        self._pending: ChatDelta | None = None
        self._throttle = Throttle(DELTA_INTERVAL, self._flush)

    def focus(self, chat: str | None) -> None:
        """A `show` of that chat must follow before any text is added to it."""
        self.chat, self._shown = chat, {}
        self._drop()

    def show(self, chat: str, conversation: Conversation | None, *, elsewhere: bool = False) -> None:
        if chat != self.chat:
            return
        self._drop()
        self.on_show(None if elsewhere else conversation)
        if conversation is None:
            self._post(ChatSnapshot(chat, None, [], False))
            return
        children = conversation.children()
        path = conversation.path(conversation.head.leaf)
        self._shown = {message.id: message for message in path}
        steps = [
            ChatStep(message, children[message.parent], tally_of(conversation, message)) for message in path
        ]
        self._post(ChatSnapshot(chat, conversation.head, steps, elsewhere))

    def shows(self, message: ChatMessage) -> bool:
        return self._shown.get(message.id) is message

    def add(self, chat: str, message: ChatMessage, phase: Phase, text: str) -> None:
        """Passes on text that was just added to `message`, if that is on the branch in view."""
        if chat != self.chat or not self.shows(message):
            return
        if self._pending is None:
            self._pending = ChatDelta(chat, message.id, "", "", message.stats or ReplyStats())
        if phase == "thinking":
            self._pending.reasoning += text
        else:
            self._pending.content += text
        self._throttle.interval = min(
            LONGEST_INTERVAL, DELTA_INTERVAL * max(1, self._pending.stats.tps / _BRISK)
        )
        self._throttle.ask()

    def _flush(self) -> None:
        if self._pending is not None:
            self._post(self._pending)
            self._pending = None

    def _drop(self) -> None:
        self._pending = None
        self._throttle.cancel()
