"""The vote among several attempts at one question. Pure functions, and no SymPy.

    result = tally([Attempt("So she makes $18."), Attempt("\\\\boxed{18}"), Attempt(None)], question)
    result.answer, result.votes, result.chosen, result.decided  # "$18", 2, 0, True

Agreement is evidence, not a check: only `Tally.confirmed` may be shown as confirmed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from tabthink.check.conclusion import final_answer
from tabthink.check.sameness import same_answer
from tabthink.check.verdict import Outcome

__all__ = ["Attempt", "Group", "Tally", "final_answer", "same_answer", "tally"]


@dataclass(frozen=True, slots=True)
class Attempt:
    """`text` is the finished reply, or None while it runs. Give "" for one that was cut short."""

    text: str | None
    verdict: Outcome | None = None


@dataclass(frozen=True, slots=True)
class Group:
    """The attempts that share a final answer. All numbers but `votes` are indexes of attempts."""

    #: As the attempt `best` wrote it.
    answer: str
    members: tuple[int, ...]
    #: How many members keep their vote.
    votes: int
    #: The member to show: the first that is confirmed, or else the first that keeps its vote.
    best: int
    confirmed: bool


@dataclass(frozen=True, slots=True)
class Tally:
    #: A confirmed group first, then by votes, then by first member. Empty if no attempt has a final answer.
    groups: tuple[Group, ...]
    running: int

    @property
    def leader(self) -> Group | None:
        """The first group, even in a tie. None if no answer has a vote."""
        return self.groups[0] if self.groups and self.groups[0].votes else None

    @property
    def confirmed(self) -> bool:
        return self.leader is not None and self.leader.confirmed

    @property
    def tied(self) -> bool:
        """Another answer has as many votes as the leader, and Python has not settled it."""
        return not self.confirmed and self.votes > 0 and self._second == self.votes

    @property
    def chosen(self) -> int | None:
        """The attempt that won. None in a tie, and where no answer has a vote."""
        return self.leader.best if self.leader and not self.tied else None

    @property
    def answer(self) -> str | None:
        return self.leader.answer if self.leader and not self.tied else None

    @property
    def votes(self) -> int:
        """The leader's votes."""
        return self.leader.votes if self.leader else 0

    @property
    def decided(self) -> bool:
        """The attempts that still run could neither outvote the leader nor tie with it."""
        return self.confirmed or not self.running or self.votes > self._second + self.running

    @property
    def _second(self) -> int:
        return self.groups[1].votes if len(self.groups) > 1 else 0


def tally(attempts: Sequence[Attempt], question: str = "") -> Tally:
    """Groups the finished attempts by their final answers.

    An attempt that is contradicted loses its vote, and one that is confirmed settles the matter.
    """
    answers = {
        index: answer
        for index, attempt in enumerate(attempts)
        if attempt.text and (answer := final_answer(attempt.text, question))
    }
    rows: list[list[int]] = []
    for index, answer in answers.items():
        # Sameness is not transitive: 18 is the same as 18 cents and as 18 dollars.
        row = next((row for row in rows if all(same_answer(answer, answers[it]) for it in row)), None)
        if row is None:
            rows.append([index])
        else:
            row.append(index)
    groups = [_group(row, attempts, answers) for row in rows]
    groups.sort(key=lambda group: (not group.confirmed, -group.votes))
    return Tally(tuple(groups), sum(attempt.text is None for attempt in attempts))


def _group(members: list[int], attempts: Sequence[Attempt], answers: dict[int, str]) -> Group:
    confirmed = [it for it in members if attempts[it].verdict == "confirmed"]
    voters = [it for it in members if attempts[it].verdict != "contradicted"]
    # An answer that is wrong in one attempt is as wrong in another, whose wording Python could not check.
    if len(voters) < len(members) and not confirmed:
        voters = []
    best = (confirmed or voters or members)[0]
    return Group(answers[best], tuple(members), len(voters), best, bool(confirmed))
