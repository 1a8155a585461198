"""What a check found."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["confirmed", "contradicted", "incomplete", "unchecked"]


@dataclass(frozen=True, slots=True)
class Verdict:
    """`detail` shows the check itself in plain text, fit for a user and for sending back to the model."""

    verdict: Outcome
    detail: str


class Unclear(Exception):
    """The text is not understood in full, or the check is not certain. The message is the detail."""
