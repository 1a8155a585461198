"""The package: built as its users build it, installed outside the checkout, and used.

The new environment borrows its dependencies from this one, and the copy of the checkout borrows node_modules.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

from playwright.sync_api import expect

from tests.support.chat_page import ChatPage
from tests.support.server import serve_command
from tools.environment import CACHE, MODULES, ROOT, VENV_BIN

#: Compressing the site twice would be half of the test's time, and the build backend has no option for it.
NO_COMPRESSION = """import zlib
compressor = zlib.compressobj
zlib.compressobj = lambda level=0, *rest, **named: compressor(0, *rest, **named)
"""


def test_a_wheel_made_from_the_sdist_serves_a_page_that_chats_and_answers_in_the_terminal(
    page, models, tmp_path
):
    checkout, home = tmp_path / "checkout", tmp_path / "venv"
    left_out = shutil.ignore_patterns(".*", "node_modules", "dist", "tests", "generated", "__pycache__")
    shutil.copytree(ROOT, checkout, ignore=left_out)
    shutil.copy(ROOT / ".gitignore", checkout)
    for shared in MODULES, CACHE:
        (checkout / shared.name).symlink_to(shared)
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    (tmp_path / "sitecustomize.py").write_text(NO_COMPRESSION)
    build = [sys.executable, "-m", "build", "--no-isolation"]
    subprocess.run(build, cwd=checkout, env=env | {"PYTHONPATH": str(tmp_path)}, check=True)
    wheel, sdist = sorted((checkout / "dist").iterdir())
    assert (wheel.suffix, sdist.suffix) == (".whl", ".gz")
    with zipfile.ZipFile(wheel) as archive:
        assert {"tabthink/site/index.html", "tabthink/site/sw.js", "tabthink/py.typed"} < set(
            archive.namelist()
        )

    venv.create(home)
    scripts = home / VENV_BIN.name
    install = ["pip", "--python", scripts / "python", "install", "--quiet", "--no-deps", "--no-index", wheel]
    subprocess.run([sys.executable, "-m", *install], env=env, check=True)
    (next(home.rglob("site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(checkout)

    # With no Node on the path.
    command, env = [scripts / "tabthink"], env | {"PATH": str(scripts)}
    flags, question = ["--models", models, "--model", "local/smollm2-135m"], "What is the capital of France?"
    ask = [*command, "chat", *flags, question]
    assert b"Paris" in subprocess.check_output(ask, stdin=subprocess.DEVNULL, env=env, cwd=tmp_path)
    with serve_command(*flags, command=command, env=env, cwd=tmp_path) as server:
        chat = ChatPage(page, f"{server.url}/?model=local/tiny-r1&hub=hub&device=wasm").load()
        chat.configure({"Length": "5", "Temperature": "0"})
        chat.ask("hi")
        expect(chat.reply).to_contain_text("5 tokens")
        assert chat.errors == []
