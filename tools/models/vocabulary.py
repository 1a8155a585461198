"""A synthetic byte-level BPE tokenizer, built as R1's is."""

import itertools
import json
import string
from collections.abc import Iterator
from typing import Any

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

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


def tokenizer(words: int, added: int) -> dict[str, Any]:
    """tokenizer.json with `words` ordinary tokens, followed by `added` added ones."""
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    vocabulary = {symbol: index for index, symbol in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    merges = []
    for word in _words():
        symbols = to_bytes.pre_tokenize_str(word)[0][0]
        for end in range(2, len(symbols) + 1):
            if symbols[:end] not in vocabulary and len(vocabulary) < words:
                vocabulary[symbols[:end]] = len(vocabulary)
                merges.append((symbols[: end - 1], symbols[end - 1]))
        if len(vocabulary) == words:
            break
    result = Tokenizer(models.BPE(vocabulary, merges))
    result.normalizer = normalizers.NFC()
    result.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Split(Regex(SPLIT), "isolated"), to_bytes])
    result.decoder = decoders.ByteLevel()
    markers = MARKERS + [f"<|pad_{index}|>" for index in range(added - len(MARKERS))]
    result.add_tokens([AddedToken(m, special=m in (BEGIN, END) or "pad" in m, normalized=False) for m in markers])
    begin = [(BEGIN, result.token_to_id(BEGIN))]
    result.post_processor = processors.TemplateProcessing(single=f"{BEGIN} $A", special_tokens=begin)
    return dict(json.loads(result.to_str()))
