"""Prompters over real chat templates, each with one token a byte and the model's markers."""

import json
import os
import re
from functools import cache
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from tabthink.generate.generation import Generation
from tabthink.generate.guide import Guide
from tabthink.generate.hooks.budget import Budget
from tabthink.generate.sampling import Sampler
from tabthink.protocol.generation import Options
from tabthink.reply.accumulator import Accumulator
from tabthink.text.config import Config
from tabthink.text.prompt import Prompter
from tabthink.text.tokenizer import AddedToken
from tabthink.text.tools.reader import with_calls
from tabthink.text.tools.schema import constraint_of
from tabthink.text.vocabulary import Vocabulary
from tests.support.extras import needs
from tests.support.sync import wait

SPECIAL = {"bos_token": "<begin>", "eos_token": "<end>"}
_CHATML = "<|im_start|> <|im_end|> <think> </think>"
_TAGGED = f"{_CHATML} <tool_call> </tool_call> <tool_response> </tool_response>"
_LFM = f"{_CHATML} <|tool_call_start|> <|tool_call_end|>"
_R1 = "<｜User｜> <｜Assistant｜> <think> </think>"
#: For each model: its template's file or its repository on the hub, and its markers.
MODELS = {
    "r1-qwen": ("deepseek-ai-DeepSeek-R1-Distill-Qwen-32B", _R1),
    "r1-llama": ("deepseek-ai-DeepSeek-R1-Distill-Llama-8B", _R1),
    "r1-0528": ("DeepSeek-R1-0528-Qwen3-8B", f"{_R1} <|im_start|> <tool_call> </tool_call>"),
    "llama3.2": ("meta-llama-Llama-3.2-3B-Instruct", "<|start_header_id|> <|end_header_id|> <|eot_id|>"),
    "mistral": (
        "mistralai-Mistral-Nemo-Instruct-2407",
        "[INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_CALLS] [TOOL_RESULTS] [/TOOL_RESULTS]",
    ),
    "smollm3": ("HuggingFaceTB/SmolLM3-3B", _TAGGED),
    "smollm2": ("HuggingFaceTB/SmolLM2-360M-Instruct", "<|im_start|> <|im_end|>"),
    "qwen2.5": ("Qwen-Qwen2.5-7B-Instruct", "<|im_start|> <|im_end|> <tool_call> </tool_call>"),
    "qwen3": ("Qwen-Qwen3-0.6B", _TAGGED),
    "qwen3.5": ("Qwen3.5-4B", _TAGGED),
    "qwen3-coder": ("Qwen3-Coder", _TAGGED),
    "minicpm5": ("openbmb-MiniCPM5-1B", f"{_CHATML} <function </function> <param </param>"),
    "lfm2.5": ("LFM2.5-8B-A1B", _LFM),
    "lfm2.5-instruct": ("LFM2.5-Instruct", _LFM),
    "lfm3": ("LFM3", _TAGGED),
    "gemma4": (
        "google-gemma-4-31B-it",
        '<|turn> <turn|> <|think|> <|channel> <channel|> <|tool_call> <tool_call|> <|"|> <|tool_response>',
    ),
}


class Bytes:
    def __init__(self, markers):
        self.added = [AddedToken(256 + at, text, "think>" not in text) for at, text in enumerate(markers)]
        self.open_grammars, self.spaces_first = None, False

    def encode(self, text):
        return [*text.encode()]

    def decode(self, ids):
        return bytes(ids).decode(errors="replace")


def prompter_with(source, markers):
    vocabulary = Vocabulary(Bytes([*SPECIAL.values(), *markers.split()]))
    return Prompter(Config(source, SPECIAL, set(), Options()), vocabulary)


@cache
def source_of(model):
    name, folder = MODELS[model][0], needs("references/models/templates")
    if "/" not in name:
        return (folder / f"{name}.jinja").read_text(encoding="utf-8")
    if os.environ.get("TABTHINK_WITHOUT_HUB"):
        pytest.skip("It needs the hub")
    if model == "smollm2":
        return json.loads(Path(hf_hub_download(name, "tokenizer_config.json")).read_bytes())["chat_template"]
    return Path(hf_hub_download(name, "chat_template.jinja")).read_text(encoding="utf-8")


def prompter_of(model):
    return prompter_with(source_of(model), MODELS[model][1])


def text_of(prompter, ids):
    spelled = (bytes([it]) if it < 256 else prompter.vocabulary.spelling(it).encode() for it in ids)
    return b"".join(spelled).decode()


def reply_of(prompter, messages, pick, tools=None, *, budget=None, prefix=None, limit=3000, retracts=False):
    """The reply, and its Generation. `pick` is a text to write, or gives each token from those that are allowed."""
    prompt = prompter.fit(
        messages, 50_000, tools=tools.offered if tools else (), thinks=budget != 0, prefix=prefix
    )
    guide = tools and Guide(constraint_of(tools, prompter.dialect), prompter, None)
    generation = Generation(
        prompter,
        prompt,
        Sampler(),
        context=50_000,
        limit=limit,
        prefix=prefix,
        hooks=[Budget(Options(thinking_budget=budget))],
        end_ids=prompter.end_ids,
        guide=guide,
        retracts=retracts,
    )
    script = iter(prompter.vocabulary.encode(pick) if isinstance(pick, str) else ())
    while not generation.sequence.ended:
        mask = int.from_bytes((guide and guide.mask) or b"", "little")
        allowed = [int(it.start()) for it in re.finditer("1", f"{mask:b}"[::-1])]
        token = pick(allowed) if callable(pick) else next(script, prompter.end_id)
        assert not allowed or token in allowed, (
            f"It cannot go on from {text_of(prompter, generation.reply_tokens)!r}"
        )
        generation.sequence.append(token)

    async def fold():
        reply, pieces = Accumulator(), generation.pieces()
        async for piece in with_calls(pieces, tools, prompter.dialect) if tools else pieces:
            reply.add(piece)
        return reply

    return wait(fold()), generation
