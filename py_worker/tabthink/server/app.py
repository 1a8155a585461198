"""Puts the server together."""

from pathlib import Path

from fastapi import Depends, FastAPI
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from tabthink.errors import TabthinkError
from tabthink.server.completions import completion_routes
from tabthink.server.embeddings import embedding_routes
from tabthink.server.generate import generate_routes
from tabthink.server.guard import Access, Guard
from tabthink.server.queue import Queue
from tabthink.server.site import Hub, Site
from tabthink.server.wire import error_response


def create_app(queue: Queue, access: Access, *, site: Path | None = None, hub: Path | None = None) -> ASGIApp:
    # FastAPI's documentation pages would load their scripts from a CDN.
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    for router in (generate_routes(queue), completion_routes(queue), embedding_routes(queue, hub)):
        app.include_router(router, dependencies=[Depends(access.require_caller)])
    if hub is not None:
        app.mount("/hub", Hub(directory=hub))
    if site is not None:
        # Not a mount, which would also catch an API route that is called with the wrong method.
        app.router.default = Site(site)

    @app.exception_handler(TabthinkError)
    async def refuse(_: Request, error: TabthinkError) -> Response:
        return error_response(error)

    @app.exception_handler(HTTPException)
    async def miss(request: Request, error: HTTPException) -> Response:
        what = f"{request.method} {request.scope['path'][:200]}"
        # The static files refuse a POST to any path, known or not, for its method.
        if error.status_code == 405 and "route" in request.scope:
            response = error_response(TabthinkError("method_not_allowed", f"There is no {what}."))
            response.headers.update(error.headers or {})
            return response
        return error_response(TabthinkError("not_found", f"There is no {what}."))

    shared = CORSMiddleware(
        app,
        allow_origins=access.origins,
        allow_methods=["GET", "HEAD", "POST"],
        allow_headers=["*"],
        allow_private_network=True,
        expose_headers=["Content-Range", "Retry-After"],
    )
    return Guard(shared, access)
