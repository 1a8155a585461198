"""What is searched for in a text, in any language and with no dictionary.

A word stands for itself and for its runs of four letters, which match across inflections and compounds
(McNamee and Mayfield, 2004). Scripts with no spaces between words give only short runs.
"""

import re
import unicodedata
from functools import lru_cache

IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
#: Thai, Lao, Burmese and Khmer.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
#: `\w` leaves out the vowel signs of India's scripts.
_WORD = re.compile(
    rf"[{IDEOGRAPHS}]+|[{UNSPACED}]+|(?:[^\W_{IDEOGRAPHS}{UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+"
)
#: Accents, and the vowel points of Hebrew and Arabic, which a question often lacks.
_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0655\u0640]")
_RUN_LENGTHS = ((re.compile(f"[{IDEOGRAPHS}]"), (1, 2)), (re.compile(f"[{UNSPACED}]"), (3,)))
#: Marks a word's edges. To SQLite's `ascii` tokenizer, it is a letter like any other outside ASCII.
_EDGE = "·"


def words_of(text: str) -> list[str]:
    """In a script without spaces, a whole run of letters is one word."""
    return _WORD.findall(unicodedata.normalize("NFKC", _MARKS.sub("", text)))


def folded(word: str) -> str:
    """In lower case, and without accents."""
    return unicodedata.normalize("NFC", _MARKS.sub("", unicodedata.normalize("NFD", word.casefold())))


def terms_of(text: str) -> str:
    """With spaces between them."""
    return " ".join(map(_terms_of_word, words_of(text)))


def stems_of(word: str) -> list[list[str]]:
    """Sets of terms. A passage that has all the terms of one set has the word, in this form or another."""
    for script, lengths in _RUN_LENGTHS:
        if script.match(word):
            return [[run] for run in _runs(word, lengths[-1])]
    whole, word = _terms_of_word(word).split()[:1], folded(word)
    stem = word[: max(4, len(word) - 3)] if len(word) > 4 else word.removesuffix("s")
    if len(stem) < 3 or word.isdigit():
        return [whole]
    # A long word may end a compound, and other scripts join articles to a word. A short one must start the word.
    starts = len(stem) == 3 or (len(word) < 8 and word.isascii())
    return [whole, _runs(_EDGE * starts + stem, 4)]


@lru_cache(50_000)
def _terms_of_word(word: str) -> str:
    for script, lengths in _RUN_LENGTHS:
        if script.match(word):
            return " ".join(run for length in lengths for run in _runs(word, length))
    whole = f"{_EDGE}{folded(word)}{_EDGE}"
    return (
        whole if len(whole) <= 4 or len(whole) > 40 or word.isdigit() else " ".join([whole, *_runs(whole, 4)])
    )


def _runs(word: str, length: int) -> list[str]:
    return [word[at : at + length] for at in range(max(1, len(word) - length + 1))]
