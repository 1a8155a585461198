"""A round of attempts in a stored chat. Each attempt is a version of the reply, and keeps its place in the vote."""

from typing import TYPE_CHECKING

from tabthink.chat.conversation import Conversation
from tabthink.protocol.chats import AnswerGroup, AttemptTally, TallyOutcome
from tabthink.protocol.conversation import ChatMessage, ReplyAttempt

if TYPE_CHECKING:
    from tabthink.check.vote import Tally

#: The state of a whole reply. An imported one has none.
WHOLE = (None, "stop")
_CUT = ("interrupted", "cut", "length", "timeout")


def members(conversation: Conversation, message: ChatMessage) -> list[ChatMessage]:
    """The attempts of the message's round, in order; or the message alone."""
    if (own := message.attempt) is None:
        return [message]
    return [
        other
        for other in conversation.messages[message.parent :]
        if other.parent == message.parent and other.attempt and other.attempt.round == own.round
    ]


def enlist(conversation: Conversation, first: ChatMessage, count: int) -> list[ChatMessage]:
    """Adds `count` empty attempts beside `first`, which stays in view and joins their round."""
    leaf = conversation.head.leaf
    if first.attempt is None:
        rounds = (other.attempt.round for other in conversation.messages if other.attempt)
        first.attempt = ReplyAttempt(max(rounds, default=0) + 1)
    added = [conversation.add(first.parent, "assistant", "") for _ in range(count)]
    for message in added:
        message.attempt, message.reading = ReplyAttempt(first.attempt.round), first.reading
    conversation.head.leaf = leaf
    return added


def record(tally: "Tally", attempts: list[ChatMessage]) -> None:
    places = {index: (rank, group) for rank, group in enumerate(tally.groups) for index in group.members}
    for index, message in enumerate(attempts):
        if (attempt := message.attempt) is None:
            continue
        attempt.rank = attempt.answer = attempt.verdict = None
        if index in places:
            attempt.rank, group = places[index]
            attempt.answer = group.answer
            attempt.verdict = None if group.verdict == "unchecked" else group.verdict


def tally_of(conversation: Conversation, message: ChatMessage) -> AttemptTally | None:
    """What the page shows of the message's round. None if it belongs to none."""
    if message.attempt is None:
        return None
    ranked: dict[int, AnswerGroup] = {}
    tally = AttemptTally("writing", [], [], [], [], [])
    for member in members(conversation, message):
        attempt = member.attempt or ReplyAttempt(0)
        if member.state in ("queued", "running"):
            tally.writing.append(member.id)
        elif attempt.rank is not None and attempt.answer is not None:
            ranked.setdefault(attempt.rank, AnswerGroup(attempt.answer, [], attempt.verdict)).members.append(
                member.id
            )
        elif attempt.spared:
            tally.spared.append(member.id)
        else:
            (tally.cut if member.state in _CUT else tally.unanswered).append(member.id)
    tally.groups = [ranked[rank] for rank in sorted(ranked)]
    if not tally.writing:
        tally.outcome = _outcome(tally)
    return tally


def _outcome(tally: AttemptTally) -> TallyOutcome:
    standing = [len(group.members) for group in tally.groups if not group.verdict]
    votes, second, *_ = [*standing, 0, 0]
    verdict = tally.groups[0].verdict if tally.groups else None
    # The attempts that were cut short could still change the outcome.
    if verdict != "confirmed" and tally.cut and votes <= second + len(tally.cut):
        return "cut"
    if verdict or not votes:
        return verdict or "unanswered"
    if votes == second:
        return "tied"
    if votes == 1:
        return "alone"
    return "majority" if 2 * votes > sum(len(group.members) for group in tally.groups) else "plurality"
