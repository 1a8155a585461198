"""`tabthink serve`: the site, a folder of models, and the HTTP API."""

import argparse
import ipaddress
import logging
import os
import threading
import webbrowser
from dataclasses import replace
from urllib.parse import urlencode

from tabthink.cli.source import add_model_flags, source_of
from tabthink.errors import TabthinkError
from tabthink.native.source import Source
from tabthink.server.app import create_app
from tabthink.server.guard import Access
from tabthink.server.listener import Listener, bind
from tabthink.server.queue import DEPTH, Queue
from tabthink.server.site import find_site


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, default=8000, metavar="N", help="0 takes a free one (default: %(default)s)")
    add_model_flags(parser)
    add("--no-open", action="store_true", help="do not open the page in a browser")
    add("--host", default="127.0.0.1", metavar="ADDRESS", help="any but loopback needs an API key")
    add("--api-key", metavar="KEY", help="what API clients must send (default: $TABTHINK_API_KEY)")
    add("--allow-host", action="append", default=[], metavar="NAME", help="also answer to this host name")
    add("--allow-origin", action="append", default=[], metavar="URL", help="let this site's pages call")
    add(
        "--queue",
        type=int,
        default=DEPTH,
        metavar="N",
        help="requests taken besides the first (default: %(default)s)",
    )


def _sources(chosen: Source) -> list[Source]:
    """The chosen model, and then the others in its folder. The default model counts only if it is there."""
    names, name = chosen.listed(), chosen.name
    others = [replace(chosen, model=other) for other in names if other != name]
    return [chosen, *others] if chosen.model or name in names or not names else others


def run(arguments: argparse.Namespace) -> int:
    source, *others = _sources(source_of(arguments))
    if arguments.queue < 0:
        raise TabthinkError("bad_option", "--queue must be at least 0.")
    key = arguments.api_key or os.environ.get("TABTHINK_API_KEY")
    access = Access.of([arguments.host, *arguments.allow_host], arguments.allow_origin, key)
    socket = bind(arguments.host, arguments.port, public=bool(key))
    queue, site = Queue(source, *others, depth=arguments.queue), find_site()
    app = create_app(queue, access, site=site, hub=source.models)

    host, port = socket.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    page = url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
    served = source.name + (f" and {len(others)} more" if others else "")
    lines = [f"Tabthink is at {url}", f"Its API, for {served}, is at {url}v1"]
    if site is None:
        lines.append("The site is not built, so only the API is served. Run `python build.py` to build it.")
    elif choice := source.in_the_page():
        page += "?" + urlencode({"model": choice.pop("model"), "hub": url + "hub", **choice}, safe="/:")
        lines.append(f"To run that model in the page, open {page}")
    print("\n".join(lines), flush=True)
    if site is not None and not arguments.no_open:
        threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()

    logging.basicConfig(format="%(message)s")
    logging.getLogger("tabthink").setLevel(logging.INFO)
    Listener(app, queue).run([socket])
    return 0
