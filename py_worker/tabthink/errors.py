"""The one error type that users may see."""


class TabthinkError(Exception):
    """A failure with a stable `code` for programs, and sentences for a person.

    `message` says what happened and `advice` what to do about it. `details` is raw text for a bug report.
    """

    def __init__(self, code: str, message: str, advice: str = "", *, details: str = "") -> None:
        super().__init__(f"{message} {advice}".strip())
        self.code = code
        self.message = message
        self.advice = advice
        self.details = details
