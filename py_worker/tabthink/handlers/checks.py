"""Stored chats: checking the replies in view."""

import asyncio

from tabthink.chat.conversation import Conversation, documents_in
from tabthink.chat.coordinator import Coordinator
from tabthink.chat.history import full_text, turns
from tabthink.chat.marks import PHASES, RULES, Marker
from tabthink.chat.rounds import WHOLE
from tabthink.check.judge import Judge
from tabthink.errors import TabthinkError
from tabthink.protocol.checks import ChatChecking
from tabthink.protocol.conversation import ChatMessage, ReplyCheck, ReplyVerdict

#: How many of a branch's last messages are looked at. Each is judged against all that precede it.
REACH = 200
#: Characters scanned between two turns of a running reply.
_STRIDE = 500
#: How many slips "Tell the model" names.
_SLIPS_TOLD = 5


class ChatChecks:
    """Whenever a chat is shown, gives its replies the marks and verdicts that they lack, the newest first."""

    def __init__(self, coordinator: Coordinator, judge: Judge) -> None:
        self._coordinator = coordinator
        self._judge = judge
        self._shown: Conversation | None = None
        self._working = False
        #: Replies with nothing to store, or whose check failed. The next visit looks at them again.
        self._passed: set[int] = set()
        coordinator.view.on_show = self._see

    def _see(self, conversation: Conversation | None) -> None:
        self._shown = conversation
        if not self._working and self._next():
            self._working = True
            self._coordinator.spawn(self._work())

    def _next(self) -> tuple[Conversation, ChatMessage] | None:
        conversation = self._shown
        if conversation is None or conversation.head.id != self._coordinator.view.chat:
            return None
        for message in reversed(conversation.path(conversation.head.leaf)[-REACH:]):
            if _lacks_check(message) and _key(conversation, message) not in self._passed:
                return conversation, message
        return None

    async def _work(self) -> None:
        try:
            while due := self._next():
                conversation, message = due
                key = _key(conversation, message)
                self._passed.add(key)
                check = await self._review(conversation, message)
                if check != message.check and (check.slips or check.verdict or message.check):
                    await self._store(conversation.head.id, message.id, key, check)
        finally:
            self._working = False

    async def _review(self, conversation: Conversation, message: ChatMessage) -> ReplyCheck:
        await asyncio.sleep(0)
        system, path = conversation.head.settings.system, conversation.path(message.parent)
        check = message.check
        has_file = bool(documents_in(path))
        # A reply may quote a file, so only the marks that were made beside its passages stand.
        if has_file and (check is None or check.rules != RULES):
            check = ReplyCheck(RULES)
        if check is None or check.rules != RULES:
            prompts = [system, *(full_text(each) for each in path if each.role != "assistant")]
            check = await _marked(message, prompts)
            check.sway = message.check.sway if message.check else None
        verdict = None
        if message.state in WHOLE:
            said = [("system", system)] if check.sway is None else []
            said += [(each.role, full_text(each, documents=False)) for each in turns(path)]
            verdict = await self._verdict(conversation.head.id, message, said, check, has_file=has_file)
        return ReplyCheck(RULES, check.slips, check.sway, verdict)

    async def _verdict(
        self,
        chat: str,
        message: ChatMessage,
        said: list[tuple[str, str]],
        check: ReplyCheck,
        *,
        has_file: bool,
    ) -> ReplyVerdict | None:
        """None for a reply that has nothing to do with maths."""
        # These take a while to import, which the start of the page should not wait for.
        from tabthink.attempts.stating import with_statement
        from tabthink.check.context import Asked, Influence
        from tabthink.check.gate import is_maths, refusal
        from tabthink.check.reply.feedback import feedback

        asked = Asked.of(said)
        if not (check.slips or is_maths(asked.question, message.content)):
            return None
        answer = with_statement(message.content, message.attempt.stated if message.attempt else None)
        # A file may change what a question means.
        influence = Influence.RULE if has_file else check.sway or 0
        if (found := refusal(asked.question, answer)) is None:
            self._coordinator.post(ChatChecking(chat, message.id))
            try:
                found = await self._judge.verdict(said, answer, influence)
            finally:
                self._coordinator.post(ChatChecking(chat, None))
        faults = [found.detail] if found.verdict in ("contradicted", "incomplete") else []
        if found.verdict != "confirmed":
            slips = (f"{slip.expression} is {slip.right}, not {slip.written}." for slip in check.slips)
            faults += list(dict.fromkeys(slips))[:_SLIPS_TOLD]
        told = feedback(asked.question, " ".join(faults)) if faults else None
        return ReplyVerdict(found.verdict, found.detail, told, found.code, found.params, found.worked or None)

    async def _store(self, chat: str, message: int, key: int, check: ReplyCheck) -> None:
        """Stores nothing if the reply has changed or gone meanwhile."""
        coordinator = self._coordinator
        try:
            async with coordinator.order, coordinator.editing(chat) as held:
                current = held.conversation.get(message)
                if _key(held.conversation, current) == key:
                    current.check = check
                    held.changed.add(message)
        except TabthinkError as error:
            if error.code not in ("chat_locked", "no_such_chat", "no_such_message"):
                raise
            # Another tab is at work here. The chat is shown again when it has finished.
            if self._shown and self._shown.head.id == chat:
                self._shown = None
        self._passed.discard(key)


def _lacks_check(message: ChatMessage) -> bool:
    if message.role != "assistant" or message.state in ("queued", "running"):
        return False
    check = message.check
    return check is None or check.rules != RULES or (check.verdict is None and message.state in WHOLE)


def _key(conversation: Conversation, message: ChatMessage) -> int:
    stated = message.attempt and message.attempt.stated
    return hash((conversation.head.id, message.id, message.state, message.reasoning, message.content, stated))


async def _marked(message: ChatMessage, prompts: list[str]) -> ReplyCheck:
    marker = Marker(message, prompts)
    for phase in PHASES:
        while marker.behind(phase):
            marker.read(phase, _STRIDE)
            await asyncio.sleep(0)
        if message.state in WHOLE or (phase == "thinking" and message.content):
            marker.finish(phase)
    return marker.check
