"""The static files: the built site, and a folder of models as a hub."""

import mimetypes
import os
from pathlib import Path

from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_PACKAGE = Path(__file__).resolve().parents[1]
#: A system's own table may lack these or have them wrong, and a browser then refuses the file.
_TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}


def find_site() -> Path | None:
    """The site in the installed package, or else a checkout's dist/."""
    places = (_PACKAGE / "site", _PACKAGE.parents[1] / "dist")
    return next((place for place in places if (place / "worker.js").is_file()), None)


class Site(StaticFiles):
    def __init__(self, folder: Path) -> None:
        super().__init__(directory=folder, html=True)
        for suffix, kind in _TYPES.items():
            mimetypes.add_type(kind, suffix)

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # Otherwise a browser guesses, and may mix the files of two releases.
        response.headers["Cache-Control"] = "no-cache"
        # A page that is cross-origin isolated may use threads.
        response.headers["Cross-Origin-Opener-Policy"] = "same-origin"
        response.headers["Cross-Origin-Embedder-Policy"] = "require-corp"
        return response


class Hub(StaticFiles):
    """Serves no listing, no hidden file, and nothing that a link leads to outside the folder."""

    def get_path(self, scope: Scope) -> str:
        return super().get_path({**scope, "path": scope["path"].replace("/resolve/main/", "/", 1)})

    def lookup_path(self, path: str) -> tuple[str, os.stat_result | None]:
        if any(part.startswith(".") for part in Path(path).parts):
            return "", None
        return super().lookup_path(path)
