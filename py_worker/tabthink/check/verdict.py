"""What a check found."""

from dataclasses import dataclass, field
from typing import Literal

Outcome = Literal["confirmed", "contradicted", "incomplete", "unchecked"]
#: The outcomes that find fault with an answer.
FAULTS = ("contradicted", "incomplete")
#: What was found, with the parameters that each finding has. web/shell/checks/details.ts words them in Chinese.
Code = Literal[
    "value",  # subject, value, answer
    "equal",  # subject, answer
    "unequal",  # subject, answer
    "antiderivative",  # integrand, derivative
    "no_limit",  # subject, left, right
    "solutions",  # solutions; `extra` or `missing` if the answer has too many or too few
    "identity",
    # Why there is no verdict.
    "not_understood",
    "no_answer",
    "ambiguous",
    "too_large",
    "uncertain",
    "time_limit",
    "failed",
]
#: What the parameter `note` may add to a finding.
NOTES = {
    "rounded": "The answer agrees, as rounded.",
    "misrounded": "The answer agrees, but is not rounded as the question asks.",
    "estimate": "The answer may be an estimate of that.",
    "form": "The answer agrees, but is not in the form that the question asks for.",
    "unsimplified": "The answer agrees, but can be simplified.",
    "unfactored": "The answer agrees, but can be factored further.",
    "unknowns": "The answer does not give every unknown.",
    "constant": "The answer has no constant of integration.",
    "unfinished": "The answer agrees, but may not be in the form that is wanted.",
    "incomparable": "The answer may be in another unit or form, so Python does not judge it.",
}


@dataclass(frozen=True, slots=True)
class Verdict:
    """`detail` shows the check itself in English, fit for a user and for sending back to the model.

    `code` and `params` say the same for other languages. `worked` is what Python worked out, in LaTeX: the question
    as it was read, with its result. It is true whatever the question meant, and empty if nothing was worked out.
    """

    verdict: Outcome
    detail: str
    code: Code = field(default="uncertain", compare=False)
    params: dict[str, str] = field(default_factory=dict, compare=False)
    worked: str = field(default="", compare=False)


class Unclear(Exception):
    """The text is not understood in full, or the check is not certain. The message is the detail."""

    def __init__(self, detail: str, code: Code = "uncertain") -> None:
        super().__init__(detail)
        self.verdict = Verdict("unchecked", detail, code)
