"""The npm package: its tarball, unpacked in new folders, and used by the examples. The bundlers are the checkout's."""

import json
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.chat_page import until
from tests.support.hub import FaultyHub
from tests.support.manual import blocks
from tests.support.replies import FRANCE
from tests.support.scripted import TINY
from tools.environment import MODULES, ROOT, program
from tools.static import StaticHandler, StaticServer

VITE = [program("node"), MODULES / "vite/bin/vite.js"]
TRAINED = "local/smollm2-135m"
#: Keeps each text that the page's output has had.
WATCH = """() => {
    const output = document.querySelector("output");
    window.texts = [];
    new MutationObserver(() => texts.push(output.textContent)).observe(output, { childList: true });
}"""
#: Random weights may end a reply at any token, so a click from outside the page could come too late.
STOP_WHEN_READY = """new MutationObserver(() => {
    const stop = [...document.querySelectorAll("button")].find((each) => each.textContent === "Stop");
    if (document.body?.textContent.includes("Ready: 100%")) setTimeout(() => stop.click());
}).observe(document, { subtree: true, childList: true, characterData: true });"""


class _OpenToAll(StaticHandler):
    def end_headers(self):
        self.send_header("Access-Control-Allow-Origin", "*")
        super().end_headers()


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    subprocess.run([sys.executable, "build.py", "npm", folder], cwd=ROOT, check=True)
    (tarball,) = folder.glob("tabthink-*.tgz")
    with tarfile.open(tarball) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return folder / "package"


@pytest.fixture(scope="module")
def cdn(package, models):
    with StaticServer({"/tabthink/": package, "/hub/": models}, handler=_OpenToAll) as server:
        yield server.url


@pytest.fixture
def app(package, tmp_path):
    folder = shutil.copytree(
        ROOT / "examples/vite", tmp_path / "app", ignore=shutil.ignore_patterns("node_*")
    )
    shutil.copytree(package, folder / "node_modules/tabthink")
    return folder


def ask(page, url, cdn, model):
    page.goto(f"{url}?model={model}&hub={cdn}/hub&device=wasm")
    page.evaluate(WATCH)
    page.get_by_label("Question").fill(FRANCE)
    page.get_by_role("button", name="Ask").click()


def assert_streams_paris(page):
    expect(page.locator("output")).to_contain_text("Paris", timeout=90_000)
    assert len({text for text in page.evaluate("texts") if text}) > 2


def test_the_vite_example_built_and_served_from_a_sub_path(page, app, cdn):
    subprocess.run([*VITE, "build", "--base", "./", "--logLevel", "warn"], cwd=app, check=True)
    with StaticServer({"/some/path/": app / "dist"}) as server:
        ask(page, f"{server.url}/some/path/", cdn, TRAINED)
        assert_streams_paris(page)


def test_the_vite_example_in_development_loads_and_stops(page, app, cdn):
    page.add_init_script(STOP_WHEN_READY)
    command = [*VITE, "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, cwd=app, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as vite:
        try:
            lines = (re.sub(r"\x1b\[\d+m", "", line) for line in vite.stdout)
            ask(page, next(line for line in lines if "Local:" in line).split()[-1], cdn, TINY)
            expect(page.locator("p")).to_have_text("Stopped")
        finally:
            vite.terminate()


def test_the_react_example_built_by_rspack(page, package, cdn, tmp_path):
    app = shutil.copytree(ROOT / "examples/react", tmp_path / "app", ignore=shutil.ignore_patterns("node_*"))
    shutil.copytree(package, app / "node_modules/tabthink")
    (tmp_path / "node_modules").symlink_to(MODULES)
    subprocess.run([program("node"), MODULES / "@rspack/cli/bin/rspack.js", "build"], cwd=app, check=True)
    with StaticServer({"/some/path/": app / "dist"}) as server:
        page.add_init_script(STOP_WHEN_READY)
        page.goto(f"{server.url}/some/path/?model={TINY}&hub={cdn}/hub&device=wasm")
        page.get_by_role("button", name="Ask").click()
        expect(page.get_by_role("status").first).to_have_text("Stopped", timeout=90_000)


def test_the_html_example_with_the_package_on_a_second_origin(page, cdn, tmp_path):
    html = (ROOT / "examples/html/index.html").read_text(encoding="utf-8")
    (tmp_path / "index.html").write_text(html.replace("http://localhost:8001", f"{cdn}/tabthink"), "utf-8")
    with StaticServer({"/": tmp_path}) as server:
        ask(page, server.url, cdn, TRAINED)
        assert_streams_paris(page)


ENGINE = """async ({ cdn, hub, model }) => {
    const { createEngine } = await import(`${cdn}/tabthink/index.js`);
    const failure = (promise) => promise.then(() => "none", (error) => [error.name, error.code, error.param]);
    const progress = [];
    const engine = await createEngine({ model, hub, device: "wasm", onProgress: (p) => progress.push(p) });
    const create = (body, options) =>
        engine.chat.completions.create({ messages: [{ role: "user", content: "Hi" }], ...body }, options);
    const schema = { enum: ["é🙂"] };
    const held = await create({ response_format: { type: "json_schema", json_schema: { schema } }, thinking_budget: 1 });
    const body = JSON.stringify({ input: "Hi", max_output_tokens: 2, temperature: 0 });
    const response = await engine.fetch("https://example.invalid/v1/responses", { method: "POST", body });
    const seen = {
        progress: progress.at(-1).progress,
        held: held.choices[0].message.content,
        response: [response.status, (await response.json()).usage.output_tokens],
        refused: await failure(create({ audio: {} })),
    };
    const endless = { stream: true, logit_bias: { 70: 100 } };
    const drain = async (stream, each) => { for await (const _ of await stream) each(); };
    const control = new AbortController();
    seen.aborted = (await failure(drain(create(endless, control), () => control.abort())))[0];
    seen.unloaded = [await failure(drain(create(endless), () => engine.unload())), await failure(create({}))];
    return seen;
}"""


def test_an_engine_holds_to_a_schema_refuses_aborts_and_unloads(page, cdn, models):
    page.goto(f"{cdn}/tabthink/")
    # This hub lists hashes, as the real one does, so the hasher's worker is needed too.
    with FaultyHub(models) as hub:
        seen = page.evaluate(ENGINE, {"cdn": cdn, "hub": hub.url, "model": TINY})
    assert seen == {
        "progress": 1,
        "held": '"é🙂"',
        "response": [200, 2],
        "refused": ["TabthinkError", "unsupported_parameter", "audio"],
        "aborted": "AbortError",
        "unloaded": [["TabthinkError", "engine_closed", None]] * 2,
    }


#: Stands between an example and the package, and gives it the test's model in place of the default.
WITH_MODEL = """import * as real from "/tabthink/index.js";
export const createEngine = (options) => real.createEngine({ ...options, ...CHOICE });"""


def run_example(page, site, code):
    """Runs the code as a page's module, and gives the list of what it logs, which goes on growing."""
    logged = []
    page.on("console", lambda message: logged.append(message.text))
    page.on("pageerror", lambda error: logged.append(error.message))
    imports = json.dumps({"imports": {"tabthink": "/with-model.js"}})
    site.put("/example.js", code)
    scripts = f'<script type="importmap">{imports}</script><script type="module" src="example.js"></script>'
    site.put("/example.html", f"<!doctype html><body>{scripts}")
    page.goto(site.url + "/example.html")
    return logged


def eventually_logged(page, logged, text):
    until(page, lambda: any(text in line for line in logged), logged)


def test_the_packages_examples_in_the_docs(page, site, package):
    streaming, schema, *_ = blocks("js", "docs/package.md")
    assert blocks("js", "README.md") == [streaming]
    site.script({"Louvre": '</think>{"city": "Paris"}', "": "Hm.</think>It is 391."})
    site.mounts |= {"/tabthink/": package, "/tabthink/files/engine.js.txt": site.mounts["/engine.js"]}
    choice = json.dumps({"model": TINY, "hub": site.hub, "device": "wasm"})
    site.put("/with-model.js", WITH_MODEL.replace("CHOICE", choice))
    eventually_logged(page, run_example(page, site, streaming + schema), "Paris")
    expect(page.locator("body")).to_have_text("It is 391.")


def test_the_workers_examples_in_the_docs(page, site):
    generate, fetch = blocks("js", "docs/worker.md")
    site.script({"": "Hm.</think>7"})
    choice = json.dumps({"model": TINY, "hub": site.hub, "device": "wasm"})
    code = generate.replace('{ type: "load" }', f'{{ type: "load", data: {choice} }}')
    then = 'worker.addEventListener("message", ({ data }) => {'
    then += f'if (data.status === "complete") {{ {fetch} }} else if (data.requestId) console.log(JSON.stringify(data)); }});'
    logged = run_example(page, site, code + then)
    eventually_logged(page, logged, "answering 7")
    eventually_logged(page, logged, "chat.completion.chunk")


def test_the_package_is_typed(app):
    (app / "use.ts").write_text("""
        import { createEngine } from "tabthink";
        const { completions } = (await createEngine()).chat;
        const messages = [{ role: "user" as const, content: "Hi" }];
        const text: string | null = (await completions.create({ messages })).choices[0].message.content;
        for await (const chunk of await completions.create({ messages, stream: true })) chunk.choices[0].delta;
        // @ts-expect-error
        await createEngine({ device: "abacus" });
    """)
    options = {"strict": True, "noEmit": True, "module": "nodenext", "target": "es2022", "types": []}
    (app / "tsconfig.json").write_text(json.dumps({"compilerOptions": options}))
    subprocess.run([program("node"), MODULES / "typescript/bin/tsc"], cwd=app, check=True)


def test_it_leaves_out_what_only_the_page_needs(package):
    names = " ".join(file.name for file in package.rglob("*"))
    assert not re.search("sympy|katex|micropip|checker", names, re.IGNORECASE)
    with zipfile.ZipFile(next(package.glob("files/tabthink-*.whl"))) as wheel:
        parts = {name.split("/")[1] for name in wheel.namelist()}
    assert ("openai" in parts, "chat" in parts) == (True, False)
