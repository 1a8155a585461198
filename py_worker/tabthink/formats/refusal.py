"""Why a model's files cannot run."""

from tabthink.errors import TabthinkError


def unsupported(cause: str, advice: str = "Choose another model.") -> TabthinkError:
    """The files are sound, and hold something that Tabthink lacks."""
    return TabthinkError(
        "unsupported_model", f"Tabthink cannot run this model: {cause}.", advice, params={"cause": cause}
    )


def damaged(path: str, format: str, cause: str) -> TabthinkError:
    return TabthinkError(
        "bad_model",
        f"{path} cannot be read as {format}: {cause}.",
        "Download the file again, or choose another.",
    )
