"""Why a model's files cannot run."""

from tabthink.errors import Params, TabthinkError


def unsupported(
    cause: str, advice: str = "Choose another model.", params: Params | None = None
) -> TabthinkError:
    """The files are sound, and hold something that Tabthink lacks."""
    cause = cause[:300]
    return TabthinkError(
        "unsupported_model",
        f"Tabthink cannot run this model: {cause}.",
        advice,
        params=params or {"reason": "cause", "cause": cause},
    )


def damaged(path: str, format: str, cause: str) -> TabthinkError:
    return TabthinkError(
        "bad_model",
        f"{path} cannot be read as {format}: {cause}.",
        "Download the file again, or choose another.",
        params={"reason": "damaged", "file": path, "format": format, "cause": cause},
    )


def foreign(start: bytes) -> str:
    """Why a file that starts with these 8 bytes is not of its format."""
    return (
        "it is a Git LFS pointer and not the file itself"
        if start == b"version "
        else "it is in another format"
    )
