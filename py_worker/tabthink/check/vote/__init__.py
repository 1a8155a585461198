"""The vote among several attempts at one question. Pure functions, and no SymPy.

    result = tally([Attempt("The answer is $18."), Attempt("\\\\boxed{18}"), Attempt(None)], question)
    result.answer, result.votes, result.chosen, result.decided  # "$18", 2, 0, True

Agreement is evidence, not a check: only `Tally.confirmed` may be shown as confirmed.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tabthink.check.verdict import Outcome
from tabthink.check.vote.sameness import same_answer, same_sentence
from tabthink.check.vote.stated import final_answer, prose_of

__all__ = ["Attempt", "Group", "Tally", "final_answer", "same_answer", "tally"]

#: Any number of votes counts for less than a better verdict.
_STANDING: list[Outcome] = ["confirmed", "unchecked", "incomplete", "contradicted"]
_ASKS_ORDER = re.compile(r"(?i)order|sort|arrang|rank|sequence|respectively|coordinate|vertex|[a-z]est to|排")


@dataclass(frozen=True, slots=True)
class Attempt:
    """`text` is the finished reply, or None while it runs. Give "" for one that was cut short."""

    text: str | None
    verdict: Outcome | None = None


@dataclass(frozen=True, slots=True)
class Group:
    """The attempts that share a final answer and its verdict. All numbers but `votes` are indexes of attempts."""

    #: As the attempt `best` wrote it.
    answer: str
    members: tuple[int, ...]
    #: The member to show.
    best: int
    verdict: Outcome

    @property
    def votes(self) -> int:
        return 0 if self.verdict == "contradicted" else len(self.members)

    @property
    def confirmed(self) -> bool:
        return self.verdict == "confirmed"


@dataclass(frozen=True, slots=True)
class Tally:
    #: By verdict, then by votes, then by first member. Empty if no attempt has a final answer.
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
        """Another answer stands as well as the leader, and Python has not settled it."""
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
        stands = self.leader is not None and self.leader.verdict == "unchecked"
        return self.confirmed or not self.running or (stands and self.votes > self._second + self.running)

    @property
    def _second(self) -> int:
        """The votes of the leader's closest rival."""
        return max((it.votes for it in self.groups[1:] if it.verdict == self.groups[0].verdict), default=0)


def tally(attempts: Sequence[Attempt], question: str = "") -> Tally:
    """Groups the finished attempts by their final answers. Attempts with different verdicts never share a group."""
    texts = {index: attempt.text for index, attempt in enumerate(attempts) if attempt.text}
    answers = {index: answer for index, text in texts.items() if (answer := final_answer(text, question))}
    answers = answers or _one_sentence(texts)
    verdicts = {index: _verdict(index, attempts, answers) for index in answers}
    # A list is in no order, unless the question asks for one.
    shape = "({})" if _ASKS_ORDER.search(question) else "{}"
    keys = {index: shape.format(answer) if ", " in answer else answer for index, answer in answers.items()}
    rows: list[list[int]] = []
    for index, key in keys.items():
        # Sameness is not transitive: 18 is the same as 18 cents and as 18 dollars.
        alike = (row for row in rows if all(same_answer(key, keys[it]) for it in row))
        if row := next((row for row in alike if verdicts[row[0]] == verdicts[index]), None):
            row.append(index)
        else:
            rows.append([index])
    groups = []
    for row in rows:
        best = next((it for it in row if attempts[it].verdict == verdicts[it]), row[0])
        groups.append(Group(answers[best], tuple(row), best, verdicts[best]))
    groups.sort(key=lambda group: (_STANDING.index(group.verdict), -group.votes))
    return Tally(tuple(groups), sum(attempt.text is None for attempt in attempts))


def _verdict(index: int, attempts: Sequence[Attempt], answers: dict[int, str]) -> Outcome:
    """An attempt whose wording Python could not check shares the verdict of one that spells its answer alike."""
    alike = [index, *(other for other, answer in answers.items() if answer == answers[index])]
    return next((it for other in alike if (it := attempts[other].verdict) and it != "unchecked"), "unchecked")


def _one_sentence(texts: dict[int, str]) -> dict[int, str]:
    """Replies that all consist of the same short sentence agree on it. Sentences that differ may agree or not."""
    sentences = {index: prose_of(text) for index, text in texts.items()}
    first = next(iter(sentences.values()), "")
    short = all(0 < len(it) <= 120 and not re.search(r"\n|[.!?。] ", it) for it in sentences.values())
    same = all(same_sentence(first, it) for it in sentences.values())
    return sentences if short and same and len(sentences) > 1 else {}
