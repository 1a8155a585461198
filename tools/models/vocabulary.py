"""A synthetic byte-level BPE tokenizer, built as R1's is."""

import itertools
import string
from collections.abc import Iterator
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
