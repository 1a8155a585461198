import pytest

from tabthink.errors import TabthinkError
from tabthink.native.files import FolderFiles
from tabthink.native.runtime import NativeTokenizer
from tabthink.protocol.generation import Turn
from tabthink.reply.events import messages_of
from tabthink.text.config import read_config
from tabthink.text.prompt import Prompter
from tabthink.text.template import Template
from tabthink.text.vocabulary import Vocabulary
from tests.support.replies import chat
from tests.support.scripted import TINY, token_bytes
from tools.models.vocabulary import BEGIN, END, template


@pytest.mark.parametrize(("opens", "strips"), [(False, False), (False, True), (True, True)])
@pytest.mark.parametrize(
    "past",
    [
        Turn("assistant", "🧮 thought.Four.", answer_index=11),
        Turn("assistant", "<think>\nthought.\n</think>\n\nFour."),
        Turn("assistant", "Four."),
    ],
)
async def test_each_of_r1s_templates_gives_one_begin_token_and_opens_the_thought(models, opens, strips, past):
    config = await read_config(FolderFiles(models / TINY))
    config.template = template(opens_think=opens, strips_reasoning=strips)
    prompter = Prompter(config, Vocabulary(NativeTokenizer(models / TINY / "tokenizer.json")))
    prompt = prompter.render(messages_of([Turn("user", "2+2?"), past, Turn("user", "Sure?")]))
    table = token_bytes(models / TINY)
    assert b"".join(table[i] for i in prompt.ids).decode() == (
        f"{BEGIN}<｜User｜>2+2?<｜Assistant｜>Four.{END}<｜User｜>Sure?<｜Assistant｜><think>\n"
    )
    assert (prompt.ids[0], prompt.phase) == (499, "thinking")


def test_a_template_has_what_transformers_gives_it():
    source = "{% for m in messages %}\n  {% generation %}{{ m.content | tojson }}{% endgeneration %}{% break %}{% endfor %}"
    assert Template(source, {}).render(chat("é<", "b")) == '"é<"'


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("{{ raise_exception('No system role') }}", "No system role"),
        ("{{ ''.__class__.__mro__ }}", "unsafe"),
        ("{% if", "read"),
    ],
)
def test_a_template_that_refuses_or_misbehaves_is_an_error(source, cause):
    with pytest.raises(TabthinkError, match=cause):
        Template(source, {}).render(chat("hi"))
