"""The one error type that users may see."""

#: The values in an error's sentence, by name.
Params = dict[str, str | float]


class TabthinkError(Exception):
    """A failure with a stable `code` for programs, and sentences for a person.

    `message` says what happened and `advice` what to do about it. `details` is raw text for a bug report.
    `params` lets a reader word the error in another language: it holds the values in the sentences, and a
    `reason` where one code has several wordings.
    """

    def __init__(
        self, code: str, message: str, advice: str = "", *, details: str = "", params: Params | None = None
    ) -> None:
        super().__init__(f"{message} {advice}".strip())
        self.code = code
        self.message = message
        self.advice = advice
        self.details = details
        self.params = params or {}


def bad_schema(problem: str) -> TabthinkError:
    return TabthinkError("bad_schema", f"The JSON schema cannot be enforced: {problem.rstrip('.')}.")


def network_off(host: str) -> TabthinkError:
    return TabthinkError(
        "network_off",
        f"The network is switched off, so {host} cannot be reached.",
        "Switch it on under Privacy.",
        params={"reason": "host", "host": host},
    )
