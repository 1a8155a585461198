"""What a check found."""

from dataclasses import dataclass, field
from typing import Literal

Outcome = Literal["confirmed", "contradicted", "incomplete", "unchecked"]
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
Note = Literal[
    "rounded", "misrounded", "estimate", "form", "unsimplified", "unfactored", "unknowns", "constant"
]


@dataclass(frozen=True, slots=True)
class Verdict:
    """`detail` shows the check itself in English, fit for a user and for sending back to the model.

    `code` and `params` say the same for other languages. The parameters hold formulas and codes, never words.
    """

    verdict: Outcome
    detail: str
    code: Code = field(default="uncertain", compare=False)
    params: dict[str, str] = field(default_factory=dict, compare=False)


class Unclear(Exception):
    """The text is not understood in full, or the check is not certain. The message is the detail."""

    def __init__(self, detail: str, code: Code = "uncertain", **params: str) -> None:
        super().__init__(detail)
        self.verdict = Verdict("unchecked", detail, code, params)
