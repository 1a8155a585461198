"""The small files that transformers keeps beside a model's weights, made from a GGUF file's header."""

from typing import Any

from tabthink.formats.gguf.header import Header
from tabthink.formats.refusal import unsupported

_NORMAL, _UNKNOWN, _CONTROL, _USER_DEFINED = 1, 2, 3, 4

_CONTRACTIONS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_TEKKEN = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+|{_LEAD}{_UPPER}+{_LOWER}*|\p{{N}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACES}"
)


def _words(digits: str, letters: str = r"\p{L}") -> str:
    """The pattern that most tokenizers since GPT-4's vary."""
    return rf"{_CONTRACTIONS}|{_LEAD}[{letters}]+|\p{{N}}{digits}| ?[^\s{letters}\p{{N}}]+[\r\n]*|{_SPACES}"


#: A header only names its way of splitting text. For each name: the patterns that split it, in order; whether a
#: piece that is a token is taken whole, without merging; and whether the text is first normalised to NFC.
_SPLITS: dict[str, tuple[list[str], bool, bool]] = {
    name: split
    for names, split in {
        "llama3 llama-v3 llama-bpe smaug-bpe falcon3 lfm2": ([_words("{1,3}")], True, False),
        "dbrx": ([_words("{1,3}")], False, False),
        "qwen2 deepseek-r1-qwen": ([_words("")], False, True),
        "qwen35": ([_words("", r"\p{L}\p{M}")], False, False),
        "minicpm5": ([r"\p{N}{1,3}", _words("+")], True, False),
        "smollm starcoder": ([r"\p{N}", _GPT2], False, False),
        "gpt-2": ([_GPT2], False, False),
        "tekken": ([_TEKKEN], True, False),
    }.items()
    for name in names.split()
}
#: A header names one end token. These end a turn too, in any vocabulary that has them as control tokens.
_ENDS = {
    *("<|im_end|>", "<|endoftext|>", "<|eot_id|>", "<|eom_id|>", "<|end_of_text|>", "<|end|>"),
    *("<eos>", "<end_of_turn>", "<turn|>", "<|tool_response>", "<｜end▁of▁sentence｜>"),
}


def _setting(header: Header, name: str, default: Any = None) -> Any:
    return header.metadata.get(f"tokenizer.ggml.{name}", default)


def _tokens(header: Header) -> tuple[list[bytes], list[int]]:
    tokens, kinds = _setting(header, "tokens"), _setting(header, "token_type")
    if not isinstance(tokens, list) or not isinstance(kinds, list) or len(kinds) != len(tokens):
        raise unsupported("its GGUF file holds no tokenizer")
    return tokens, kinds


def check_tokenizer(header: Header) -> None:
    """Raises `unsupported_model` unless `tokenizer_of` can make it. This is much quicker than making it."""
    _tokens(header)
    kind, split = _setting(header, "model"), _setting(header, "pre")
    if kind not in ("gpt2", "llama", "gemma4"):
        raise unsupported(f"its tokenizer is of the kind `{str(kind)[:40]}`")
    if kind == "gpt2" and split not in _SPLITS:
        cause = f"its tokenizer splits text in the unknown way `{str(split)[:40]}`"
        raise unsupported(cause, "Choose the model's safetensors, which come with their own tokenizer.")


def configs_of(header: Header) -> dict[str, dict[str, Any]]:
    """tokenizer_config.json and generation_config.json."""
    tokens, kinds = _tokens(header)
    ids = {name: _setting(header, f"{name}_token_id") for name in ("bos", "eos", "eot", "eom")}
    ids = {name: id for name, id in ids.items() if isinstance(id, int) and 0 <= id < len(tokens)}
    named = {f"{name}_token": tokens[id].decode(errors="replace") for name, id in ids.items()}
    ends = {id for name, id in ids.items() if name != "bos"}
    ends |= {
        id
        for id, kind in enumerate(kinds)
        if kind == _CONTROL and tokens[id].decode(errors="replace") in _ENDS
    }
    advice = {"temperature": "temp", "top_p": "top_p", "top_k": "top_k"}
    sampling = {
        # The header holds them as float32.
        name: round(value, 6)
        for name, key in advice.items()
        if isinstance(value := header.metadata.get(f"general.sampling.{key}"), int | float)
    }
    return {
        "tokenizer_config.json": named | {"chat_template": header.metadata.get("tokenizer.chat_template")},
        "generation_config.json": {"eos_token_id": sorted(ends), "do_sample": bool(sampling), **sampling},
    }


def tokenizer_of(header: Header) -> dict[str, Any]:
    """tokenizer.json."""
    check_tokenizer(header)
    stored, kinds = _tokens(header)
    tokens = [token.decode(errors="replace") for token in stored]
    vocabulary = {token: id for id, token in enumerate(tokens)}
    added = [
        {"id": id, "content": tokens[id], "special": kind != _USER_DEFINED}
        for id, kind in enumerate(kinds)
        if kind in (_UNKNOWN, _CONTROL, _USER_DEFINED)
    ]
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    if _setting(header, "model") == "llama":
        merges = _merges_by_score(vocabulary, kinds, _setting(header, "scores") or [0] * len(tokens))
    else:
        merges = [_pair(merge.decode(errors="replace")) for merge in _setting(header, "merges", [])]
    model: dict[str, Any] = {"type": "BPE", "vocab": vocabulary, "merges": merges}
    steps = (
        _byte_level(header, model) if _setting(header, "model") == "gpt2" else _sentencepiece(header, model)
    )
    unused = dict.fromkeys(("truncation", "padding", "post_processor"))
    return {
        "version": "1.0",
        "added_tokens": [token | flags for token in added],
        **unused,
        **steps,
        "model": model,
    }


def _pair(merge: str) -> list[str]:
    space = merge.find(" ", 1)
    return [merge[:space], merge[space + 1 :]]


def _merges_by_score(vocabulary: dict[str, int], kinds: list[int], scores: list[float]) -> list[list[str]]:
    """SentencePiece joins the two neighbours that make the token with the highest score. These merges do the same."""
    ranked = sorted(
        (token for token, id in vocabulary.items() if kinds[id] == _NORMAL),
        key=lambda t: -scores[vocabulary[t]],
    )
    return [
        [token[:cut], token[cut:]]
        for token in ranked
        for cut in range(len(token) - 1, 0, -1)
        if token[:cut] in vocabulary and token[cut:] in vocabulary
    ]


def _byte_level(header: Header, model: dict[str, Any]) -> dict[str, Any]:
    patterns, model["ignore_merges"], normalises = _SPLITS[_setting(header, "pre")]
    to_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
    splits = [
        {"type": "Split", "pattern": {"Regex": each}, "behavior": "Isolated", "invert": False}
        for each in patterns
    ]
    return {
        "normalizer": {"type": "NFC"} if normalises else None,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [*splits, to_bytes]},
        "decoder": to_bytes,
    }


def _sentencepiece(header: Header, model: dict[str, Any]) -> dict[str, Any]:
    model["byte_fallback"] = True
    encoding: list[dict[str, Any]] = [{"type": "Replace", "pattern": {"String": " "}, "content": "▁"}]
    decoding: list[dict[str, Any]] = [{"type": "Replace", "pattern": {"String": "▁"}, "content": " "}]
    decoding += [{"type": "ByteFallback"}, {"type": "Fuse"}]
    if _setting(header, "add_space_prefix", _setting(header, "model") == "llama"):
        encoding.insert(0, {"type": "Prepend", "prepend": "▁"})
        decoding.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    return {
        "normalizer": {"type": "Sequence", "normalizers": encoding},
        "pre_tokenizer": None,
        "decoder": {"type": "Sequence", "decoders": decoding},
    }
