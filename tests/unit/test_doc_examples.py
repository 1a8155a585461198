"""The commands and the Python in the README and the docs. tests/browser/test_npm.py runs their JavaScript.

`tabthink` runs with a scripted model, in a folder that has the files which the examples name. The commands of
`build.py` would build or measure for minutes, so they go only through their real argument parsers.
"""

import argparse
import importlib
import json
import os
import shlex
import shutil
import subprocess
import sys

import openai
import pydantic
import pytest

from tabthink import cli
from tabthink.native.source import Source
from tabthink.server.listener import Listener
from tests.support.documents import FIXTURES
from tests.support.manual import blocks, commands_of, session_with
from tests.support.scripted import TINY, scripted_model
from tests.support.server import COMMAND, ENVIRONMENT, ScriptedServer, bind
from tools import commands

SCRIPTS = {"Ada": '</think>{"name": "Ada", "age": 36}', "": "Hm.</think>Hello"}
#: For each subcommand, something that its examples print.
PRINTED = {
    "chat": "Hello",
    "compare": "Marigold",
    "extract": "Maple.txt,5 euros,30 days",
    "read": "rows",
    "serve": "Tabthink is at http://127.0.0.1:",
}


class Parsed(BaseException):
    pass


@pytest.fixture
def stop_once_parsed(monkeypatch):
    parse = argparse.ArgumentParser.parse_args

    def parse_and_stop(*arguments):
        parse(*arguments)
        raise Parsed

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)


@pytest.fixture
def folder(models, tmp_path, monkeypatch):
    (tmp_path / "contracts").mkdir()
    (tmp_path / "contracts/Maple.txt").write_text("The fee is 5 euros. Notice takes 30 days.")
    (tmp_path / "smollm2").symlink_to(models / TINY)
    named = {
        "Acme-v1.pdf": "report.chromium.pdf",
        "Acme-v2.docx": "worksheet.pandoc.docx",
        "sales.xlsx": "sales.xlsx",
    }
    for name, fixture in named.items():
        shutil.copy(FIXTURES / fixture, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("arguments", commands_of("tabthink"), ids=" ".join)
def test_tabthink(arguments, folder, models, monkeypatch, capsys):
    cells = {
        "Annual fee": {"quote": "The fee is 5 euros.", "value": "5 euros"},
        "Notice period": {"quote": "Notice takes 30 days.", "value": "30 days"},
    }
    table = {"": "</think>" + json.dumps(cells)}
    scripts = table if arguments[0] == "extract" else SCRIPTS
    monkeypatch.setattr(Source, "open", lambda *_: scripted_model(models, scripts))
    # The server takes a free port, opens no browser, and ends as soon as it has announced itself.
    monkeypatch.setattr("tabthink.cli.serve.bind", lambda host, _, **options: bind(host, 0, **options))
    monkeypatch.setattr("webbrowser.open", lambda _: None)
    monkeypatch.setattr(Listener, "run", lambda _, sockets: sockets[0].close())
    (piped := folder / "piped").write_text("Some text")
    with piped.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert cli.main(arguments) == 0
    assert PRINTED[arguments[0]] in capsys.readouterr().out


def shell(command):
    return subprocess.run(
        ["sh", "-c", command], env=ENVIRONMENT, capture_output=True, text=True, check=False
    ).stdout


@pytest.mark.skipif(os.name == "nt", reason="It is written for a POSIX shell.")
def test_check_prints_what_the_docs_show():
    command, shown = session_with("tabthink check")
    assert shell(command.replace("tabthink", shlex.join(map(str, COMMAND)))) == shown


@pytest.mark.skipif(os.name == "nt" or not shutil.which("curl"), reason="It needs a POSIX shell and curl.")
def test_curl_gets_the_events_that_the_docs_show(models):
    def outline(stream):
        """Each event's name, and the keys of its data."""
        lines = filter(None, stream.splitlines())
        return [[*json.loads(line[6:])] if line.startswith("data: {") else line for line in lines]

    command, shown = session_with("curl")
    with ScriptedServer(models, SCRIPTS) as server:
        assert outline(shell(command.replace("http://127.0.0.1:8000", server.url))) == outline(shown)


@pytest.mark.usefixtures("stop_once_parsed")
@pytest.mark.parametrize("arguments", commands_of("python", "build.py"), ids=" ".join)
def test_build_py(arguments, monkeypatch):
    def stop(*_):
        raise Parsed

    bench = importlib.import_module("tools.bench.command")
    with pytest.raises(Parsed):
        if arguments[:1] != ("bench",):
            # Its parser comes before either of these.
            monkeypatch.setattr(commands, "enter_venv", stop)
            monkeypatch.setattr(commands.contextlib, "suppress", stop)
            commands.run(list(arguments))
        elif arguments[1:] and arguments[1] in bench.SUITES:
            monkeypatch.setattr(sys, "argv", list(arguments[1:]))
            importlib.import_module(f"tools.bench.{arguments[1]}").main()
        else:
            bench.main(list(arguments[1:]))


def test_the_python_of_the_servers_page(models, monkeypatch, capsys):
    monkeypatch.setattr(Source, "open", lambda *_: scripted_model(models, SCRIPTS))
    names = {"openai": openai, "pydantic": pydantic}
    with ScriptedServer(models, SCRIPTS) as server:
        for block in blocks("python", "docs/server.md"):
            exec(block.replace("http://127.0.0.1:8000", server.url), names)
    printed = capsys.readouterr().out
    assert (printed.count("Hello"), "name='Ada' age=36" in printed) == (3, True)
