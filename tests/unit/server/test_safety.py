"""Who may call, the limits, and what the static routes give away."""

import json
import socket

import pytest

from tabthink.cli import main
from tabthink.server.guard import Access
from tabthink.server.wire import BODY_LIMIT
from tests.support.server import ScriptedServer, events, eventually, refusal, said, user

SCRIPTS = {"": "</think>Hello"}
ROUTES = ["/generate", "/v1/chat/completions"]


@pytest.fixture(scope="module")
def server(models, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    (site / "index.html").write_text("The page")
    (site / "a.wasm").write_text("")
    access = Access.of(["https://LLM.example.org:8443/"], ["https://Friend.example:443/app/"], None)
    with ScriptedServer(models, SCRIPTS, access=access, site=site, context=256, bytewise=True) as server:
        yield server


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Host": "localhost:1"}, None),
        ({"Host": "[::1]:1"}, None),
        ({"Host": "llm.example.org", "Origin": "https://llm.example.org"}, None),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, None),
        ({"Origin": "https://friend.example", "Sec-Fetch-Site": "cross-site"}, None),
        ({"Host": "stranger.example"}, "foreign_host"),
        ({"Host": "localhost.stranger.example"}, "foreign_host"),
        ({"Host": "stranger.example", "Origin": "http://stranger.example"}, "foreign_host"),
        ({"Host": "["}, "foreign_host"),
        ({"Origin": "https://stranger.example"}, "foreign_origin"),
        ({"Origin": "http://friend.example"}, "foreign_origin"),
        ({"Origin": "null"}, "foreign_origin"),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, "foreign_origin"),
    ],
)
def test_foreign_hosts_and_origins_are_refused_on_every_route(server, headers, code):
    for path in "/", "/hub/local/tiny-r1/config.json", "/v1/models", "/generate?prompt=hi":
        with server.call(path, headers=headers) as response:
            assert refusal(response) == (403, code) if code else response.status == 200


def test_a_foreign_page_may_link_to_the_site_but_not_to_the_api(server):
    link = {"Sec-Fetch-Site": "cross-site"}
    assert server.call("/", headers=link).read() == b"The page"
    assert refusal(server.call("/generate?prompt=hi", headers=link)) == (403, "foreign_origin")


def test_an_allowed_origin_gets_cors_headers_even_on_errors(server):
    origin = {"Origin": "https://friend.example"}
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    preflight = server.call("/v1/chat/completions", headers=origin | asking, method="OPTIONS")
    assert (preflight.status, preflight.headers["Access-Control-Allow-Headers"]) == (200, "authorization")
    for response in preflight, server.call("/v1/chat/completions", {}, origin):
        assert response.headers["Access-Control-Allow-Origin"] == origin["Origin"]


def test_a_key_guards_the_api(serve):
    server = serve(SCRIPTS, access=Access.of([], [], "sesame"))
    for path, body in ("/v1/models", None), ("/generate?prompt=hi", None), *((route, {}) for route in ROUTES):
        for headers in {}, {"Authorization": "Bearer sésame"}, {"Authorization": "sesame"}:
            assert refusal(server.call(path, body, headers)) == (401, "invalid_api_key")
    assert server.loads == 0
    assert (
        said(events(server.call("/generate?prompt=hi", headers={"Authorization": "Bearer sesame"})))
        == "Hello"
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--host 0.0.0.0", "needs an API key"),
        ("--port TAKEN", "cannot be used"),
        ("--port 70000", "between 0 and 65535"),
        ("--allow-origin example.org", "is not an origin"),
        ("--models MODELS/none", "There is no folder"),
        ("--models MODELS --model local/typo", "Choose one of: local/"),
        ("--context 1", "`context` must be between"),
    ],
)
def test_serve_refuses_to_start_and_names_the_cause(models, capsys, monkeypatch, flags, cause):
    monkeypatch.delenv("TABTHINK_API_KEY", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        flags = flags.replace("TAKEN", str(taken.getsockname()[1])).split()
        assert main(["serve", "--no-open", *(flag.replace("MODELS", str(models)) for flag in flags)]) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("route", ROUTES)
def test_the_body_limit(server, route):
    body = json.dumps({"messages": user("hi")}).encode()
    with server.call(route, body.ljust(BODY_LIMIT)) as response:
        assert response.status == 200
    # The one is refused before any of it is sent; the other declares no length.
    declared = server.call(route, b"", {"Content-Length": str(BODY_LIMIT + 1)})
    chunked = server.connect(route, iter([body.ljust(BODY_LIMIT), b" "])).getresponse()
    assert refusal(declared) == refusal(chunked) == (413, "body_too_large")


@pytest.mark.parametrize("length", [300, 900_000])
def test_the_prompt_limit(server, length):
    for route, extra in (ROUTES[0], {}), (ROUTES[1], {}), (ROUTES[1], {"stream": True}):
        response = server.call(route, {"messages": user("x" * length), **extra})
        assert refusal(response) == (400, "context_length_exceeded")


def test_the_queue_limit_and_a_long_prompt_does_not_wait_its_turn(serve):
    server = serve(SCRIPTS, depth=1, faults={0: "hang"}, stall=600)
    running = server.call("/generate?prompt=hi")
    assert server.call("/generate", {"messages": user("x " * 9000)}).status == 400
    waiting = server.call("/generate?prompt=hi")
    for route in ROUTES:
        response = server.call(route, {"messages": user("hi")})
        assert (refusal(response), response.headers["Retry-After"]) == ((429, "rate_limit_exceeded"), "2")
    waiting.close()
    eventually(lambda: len(server.queue) == 1)
    assert server.call("/generate?prompt=hi").status == running.status == 200


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/generate", None, 400, "`prompt` is missing"),
        ("/generate?prompt=hi&top_p=2", None, 400, "`top_p`"),
        ("/generate?prompt=hi&temperature=NaN", None, 400, "`temperature`"),
        ("/generate?prompt=hi&max_tokens=2", None, 400, "`max_tokens` is not supported"),
        ("/generate", b"{", 400, "not JSON"),
        ("/generate", b'"\xff"', 400, "UTF-8"),
        pytest.param("/generate", b"[" * 100_000, 400, "nested", id="deep"),
        ("/generate", b"[]", 400, "object"),
        ("/generate", {}, 400, "`messages`"),
        ("/generate", {"messages": user("hi"), "options": []}, 400, "`options`"),
        ("/generate", {"messages": user("hi"), "\ud800": 1}, 400, "not supported"),
        ("/v1/chat/completions", None, 405, "GET /v1/chat/completions"),
        ("/v1/moderations", {}, 404, "POST /v1/moderations"),
        ("/missing.js", None, 404, "GET /missing.js"),
    ],
)
def test_a_bad_request_is_told_why(server, path, body, status, cause):
    response = server.call(path, body)
    assert response.status == status
    assert cause in json.load(response)["error"]["message"]


def test_the_site_has_the_types_that_browsers_need(server):
    assert server.call("/a.wasm").headers["Content-Type"] == "application/wasm"


def test_the_hub_serves_ranges_and_nothing_outside_its_folder(tmp_path):
    hub = tmp_path / "hub"
    (hub / "a/b").mkdir(parents=True)
    (hub / "a/b/config.json").write_text("0123456789")
    for secret in tmp_path / "secret", tmp_path / "hub-secret", hub / ".env":
        secret.write_text("secret")
    (hub / "link").symlink_to(tmp_path / "secret")
    (hub / "up").symlink_to(tmp_path)
    with ScriptedServer(hub, {}) as server:
        for path in "a/b/config.json", "a/b/resolve/main/config.json":
            response = server.call("/hub/" + path, headers={"Range": "bytes=6-"})
            assert (response.status, response.read()) == (206, b"6789")
        outside = ["../secret", "%2e%2e/secret", "..%2fsecret", "../hub-secret", "link", "up/secret", ".env"]
        for path in *outside, str(tmp_path / "secret"), "a/resolve/main/../../secret", "%00", "a/b", "":
            assert refusal(server.call("/hub/" + path)) == (404, "not_found"), path
