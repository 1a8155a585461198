"""A reply in which the model runs Python: what the page is asked, what the model is told, and what is kept."""

import asyncio
import json

import nbformat
import pytest

from tabthink.chat.fences import blocks_of
from tabthink.reply.pieces import CallDelta, Delta, Finished
from tabthink.reply.replier import Usage
from tests.support.chat_tabs import Browser, in_no_time

ON = {"python": True}


class Caller:
    """Says `words` and calls for `code` in each of its first `calls` turns that has tools, and then answers."""

    name = "caller"

    def __init__(self, calls=1, words="Let me see.", code="print(6 * 7)", context=4000):
        self.calls, self.words, self.code, self.context, self.requests = calls, words, code, context, []

    def measure(self, messages):
        return Usage(0, self.context)

    async def generate(self, request, control):
        self.requests.append(request)
        yield Delta("Hm.", "thinking", 1, 1.0)
        if request.tools and len(self.requests) <= self.calls:
            yield Delta(self.words, "answering", 2, 1.0)
            yield CallDelta(0, "id", "python", json.dumps({"code": self.code}), first=True, last=True)
        else:
            yield Delta("Done.", "answering", 2, 1.0)
        yield Finished("stop", tokens=10)

    @property
    def seen(self):
        """The last prompt."""
        messages = self.requests[-1].messages
        return [(m.role, m.content, *(json.loads(c.arguments)["code"] for c in m.calls)) for m in messages]


async def chat_with(caller, outputs=(), settings=ON):
    """Answers a call with each of `outputs`."""
    tab = Browser().tab(caller)
    chat = await tab.start("Go", settings=settings)
    for output in outputs:
        await asyncio.sleep(1)
        asked = tab.last("chat_run")
        tab.post(
            "ran", ticket=asked["ticket"], run={"code": asked["code"], "state": "finished", "output": output}
        )
    await asyncio.sleep(1)
    return tab, chat


@in_no_time
async def test_a_call_and_its_result_are_in_the_reply_the_next_prompt_and_the_exports():
    tab, chat = await chat_with(caller := Caller(2), ["42\n", "43\n"])
    reply, step = tab.messages[-1], ("assistant", "Let me see.", "print(6 * 7)")
    assert (reply["state"], reply["stats"]["tokens"], reply["reasoning"]) == ("stop", 30, "Hm.\n\nHm.\n\nHm.")
    assert reply["content"].startswith("Let me see.\n\n```python call 1\nprint(6 * 7)\n```\n\nLet me see.")
    written = [("user", "Go"), step, ("tool", "42"), step, ("tool", "43")]
    assert caller.seen == written
    await tab.do("send", chat=chat, text="And?")
    assert caller.seen == [*written, ("assistant", "Done."), ("user", "And?")]

    files = {}
    for kind in ("json", "markdown", "notebook"):
        await tab.do("export", chat=chat, format=kind)
        files[kind] = tab.last("chat_file")["text"]
    assert "```\n\n```output\n43\n```\n\nDone." in files["markdown"]
    nbformat.validate(notebook := nbformat.reads(files["notebook"], 4))
    assert [cell.outputs[0].text for cell in notebook.cells if cell.cell_type == "code"] == ["42\n", "43\n"]
    other = Browser().tab(caller)
    await other.bring(files["json"].encode())
    await other.do("open", chat=chat)
    assert other.messages[1]["calls"] == reply["calls"]

    await tab.do("change", chat=chat, settings={})
    await tab.do("send", chat=chat, text="Without")
    assert caller.requests[-1].tools is None
    assert "```output\n42\n```" in caller.seen[1][1]


@in_no_time
async def test_five_calls_are_the_most_and_a_long_output_is_shortened():
    tab, _ = await chat_with(caller := Caller(99), ["x" * 20_000] * 5)
    assert (len(tab.all("chat_run")), tab.messages[-1]["state"]) == (5, "stop")
    assert max(len(message[1]) for message in caller.seen) < 1100


@in_no_time
async def test_the_length_limit_is_for_the_whole_reply():
    tab, _ = await chat_with(caller := Caller(99), "12", ON | {"options": {"max_new_tokens": 15}})
    assert [request.options.max_new_tokens for request in caller.requests] == [15, 5]
    assert tab.messages[-1]["state"] == "length"


@pytest.mark.parametrize(("settings", "context"), [({}, 4000), (ON, 0)], ids=["off", "server"])
@in_no_time
async def test_no_tool_is_offered(settings, context):
    tab, _ = await chat_with(Caller(context=context), settings=settings)
    assert (tab.messages[-1]["content"], tab.all("chat_run")) == ("Done.", [])


@in_no_time
async def test_stop_withdraws_a_call_and_continue_goes_on_from_it():
    tab, chat = await chat_with(caller := Caller())
    await tab.do("stop", chat=chat)
    assert tab.last("chat_run_dropped")["ticket"] == tab.last("chat_run")["ticket"]
    assert tab.messages[-1]["state"] == "interrupted"
    await tab.do("continue", chat=chat, message=2)
    assert (caller.seen[-1], caller.requests[-1].prefix) == (("tool", "The code was stopped."), None)
    assert tab.messages[-1]["content"].endswith("```\n\nDone.")


@pytest.mark.parametrize("words", ["", "- a list", "```\nleft open", "> ~~~\n> quoted"])
@in_no_time
async def test_a_call_is_a_block_of_its_own_whatever_surrounds_it(words):
    code = 'print("""\n```\n""")'
    tab, _ = await chat_with(Caller(words=words, code=code), ["out"])
    (block,) = [each for each in blocks_of(tab.messages[-1]["content"]) if each.language == "python"]
    assert "\n".join(block.lines[1:-1]) == code


@pytest.mark.parametrize("ending", ["stop", "reload"])
@in_no_time
async def test_what_a_call_printed_outlives_a_stop_and_a_reload(ending):
    tab, chat = await chat_with(Caller())
    asked = tab.last("chat_run")
    run = {"code": asked["code"], "state": "stopped", "output": "1\n"}
    tab.post("ran", ticket=asked["ticket"], run=run, going=True)
    await asyncio.sleep(1)
    if ending == "stop":
        tab.post("stop", chat=chat)
        await asyncio.sleep(0.2)
        await tab.do(
            "ran", ticket=tab.last("chat_run_dropped")["ticket"], run=(run := run | {"output": "1\n2\n"})
        )
    assert tab.browser.store.messages(chat)[-1]["calls"][0]["run"].items() >= run.items()
