"""From a file to JSON values."""

import json
import re
from collections.abc import Iterator
from typing import BinaryIO, cast

from tabthink.chat.imports.errors import IN_PARTS, KNOWN_FORMATS, refusal
from tabthink.chat.imports.file import contents_of
from tabthink.errors import TabthinkError
from tabthink.nesting import DEPTH_LIMIT, shape_of

#: Real exports take some 30 bytes for each value.
VALUE_LIMIT = 10_000_000

SPACE = re.compile(r"\s*")
#: What may be left of a number, a word or an escape when a file ends inside it.
_STUMP = re.compile(r"(?:tr?u?|fa?l?s?|nu?l?|[-.]|[eE][-+]?|\\?u[\da-fA-F]{0,4})?\s*")


def values_of(file: BinaryIO) -> Iterator[list[object]]:
    """For each JSON file in `file`, its values: one, or one for each line."""
    return map(_parse, contents_of(file))


def _whole_number(digits: str) -> int | float:
    """JavaScript would round a longer one on its way to the store."""
    return int(digits) if len(digits) <= 15 else float(digits)


DECODER = json.JSONDecoder(parse_int=_whole_number)


def check_shape(text: str) -> None:
    values, depth = shape_of(text)
    if values > VALUE_LIMIT:
        raise refusal(
            "values", f"The file holds over {VALUE_LIMIT:,} JSON values.", IN_PARTS, limit=VALUE_LIMIT
        )
    if depth > DEPTH_LIMIT:
        message = f"The file's JSON is nested too deeply: the limit is {DEPTH_LIMIT} levels."
        raise refusal("depth", message, limit=DEPTH_LIMIT)


def cut_off() -> TabthinkError:
    return refusal(
        "cut_off", "The file is cut off: it ends in the middle of its JSON.", "Export or download it again."
    )


def _parse(data: bytes) -> list[object]:
    values, end = [], 0
    try:
        text = data.decode(json.detect_encoding(data))
        check_shape(text)
        while (end := cast(re.Match[str], SPACE.match(text, end)).end()) < len(text):
            value, end = DECODER.raw_decode(text, end)
            values.append(value)
    except UnicodeDecodeError as error:
        if error.reason in ("unexpected end of data", "truncated data"):
            raise cut_off() from None
        message = f"The file is not UTF-8 text (byte {error.start:,})."
        raise refusal(
            "encoding", message, f"If it is JSON, save it as UTF-8. {KNOWN_FORMATS}", byte=error.start
        ) from None
    except json.JSONDecodeError as error:
        if text[end] in "[{" and (error.msg.startswith("Unterminated") or _STUMP.fullmatch(text, error.pos)):
            raise cut_off() from None
        line, column = error.lineno, error.colno
        message = f"The file is not JSON: it goes wrong at line {line}, column {column}."
        raise refusal("not_json", message, KNOWN_FORMATS, line=line, column=column) from None
    return values
