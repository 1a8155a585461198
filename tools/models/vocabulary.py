"""A synthetic byte-level BPE tokenizer and a chat template, built as R1's are."""

import itertools
import json
import string
from collections.abc import Iterator
from pathlib import Path
from typing import Any

BEGIN = "<｜begin▁of▁sentence｜>"
END = "<｜end▁of▁sentence｜>"
#: In R1's order. Only the begin, end and padding tokens are `special`.
MARKERS = [END, "<｜User｜>", "<｜Assistant｜>", BEGIN, "<|EOT|>", "<think>", "</think>"]
SPLIT = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"


def _words() -> Iterator[str]:
    """Text to build tokens from: common words first, then other scripts, then letters without end."""
    common = "the of and to is in that it for we so what first then let answer think number times step with"
    yield from (" " + word for word in common.split())
    yield from ("\n\n", "  ", "'s", "你好", "数学", "é", " привет", "こんにちは", "🙂")
    for length in itertools.count(1):
        for letters in itertools.product(string.ascii_lowercase, repeat=length):
            yield from (" " + "".join(letters), "".join(letters))
        if length == 2:
            yield from map(chr, range(0x4E00, 0x8000))


def byte_symbols() -> dict[int, str]:
    """Byte-level BPE writes each byte as a visible character: itself, or else the next free one from U+0100."""
    visible = [byte for byte in range(256) if chr(byte).isprintable() and byte != 32]
    hidden = [byte for byte in range(256) if byte not in visible]
    return {byte: chr(byte) for byte in visible} | {
        byte: chr(256 + index) for index, byte in enumerate(hidden)
    }


def tokenizer(words: int, added: int) -> dict[str, Any]:
    """tokenizer.json with `words` ordinary tokens, followed by `added` added ones."""
    symbol = byte_symbols()
    vocabulary = {text: index for index, text in enumerate(symbol.values())}
    merges = []
    for word in _words():
        symbols = "".join(symbol[byte] for byte in word.encode())
        for end in range(2, len(symbols) + 1):
            if symbols[:end] not in vocabulary and len(vocabulary) < words:
                vocabulary[symbols[:end]] = len(vocabulary)
                merges.append([symbols[: end - 1], symbols[end - 1]])
        if len(vocabulary) == words:
            break
    markers = MARKERS + [f"<|pad_{index}|>" for index in range(added - len(MARKERS))]
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
    split = {"type": "Split", "pattern": {"Regex": SPLIT}, "behavior": "Isolated", "invert": False}
    begin = {"SpecialToken": {"id": BEGIN, "type_id": 0}}
    first, second = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": words + index, "content": text, "special": text in (BEGIN, END) or "pad" in text, **flags}
            for index, text in enumerate(markers)
        ],
        "normalizer": {"type": "NFC"},
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [split, byte_level]},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [begin, first],
            "pair": [begin, first, begin, second],
            "special_tokens": {
                BEGIN: {"id": BEGIN, "ids": [words + markers.index(BEGIN)], "tokens": [BEGIN]}
            },
        },
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": merges},
    }


def template(*, opens_think: bool = True, strips_reasoning: bool = True) -> str:
    """A template with the behaviours that R1's three versions have between them.

    As in those, only the last system message is written, and it goes first.
    """
    answer = "turn.content.split('</think>')[-1]" if strips_reasoning else "turn.content"
    return (
        "{{ bos_token }}"
        "{% for turn in messages if turn.role == 'system' %}{% if loop.last %}{{ turn.content }}{% endif %}{% endfor %}"
        "{% for turn in messages %}"
        "{% if turn.role == 'user' %}<｜User｜>{{ turn.content }}"
        f"{{% elif turn.role == 'assistant' %}}<｜Assistant｜>{{{{ {answer} }}}}{{{{ eos_token }}}}"
        "{% endif %}{% endfor %}"
        "{% if add_generation_prompt %}<｜Assistant｜>" + ("<think>\n" if opens_think else "") + "{% endif %}"
    )


def write_tokenizer(folder: Path, words: int, added: int) -> None:
    config = {
        "tokenizer_class": "LlamaTokenizer",
        "add_bos_token": True,
        "bos_token": BEGIN,
        "eos_token": END,
        "pad_token": END,
        "unk_token": None,
        "clean_up_tokenization_spaces": False,
        "model_max_length": 16384,
        "chat_template": template(),
    }
    for name, content in (("tokenizer.json", tokenizer(words, added)), ("tokenizer_config.json", config)):
        (folder / name).write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
