"""The ways of writing a tool call other than as JSON."""

from dataclasses import dataclass


@dataclass(slots=True, frozen=True)
class Values:
    """How values are spelled."""

    #: What may stand before and after a string.
    quotes: tuple[tuple[str, str], ...]
    #: A backslash in a string starts an escape.
    escapes: bool = False
    #: What may stand before and after the key of an object's member.
    keys: tuple[tuple[str, str], ...] = (('"', '": '), ("'", "': "), ('"', '":'))


@dataclass(slots=True, frozen=True)
class Notation:
    """A call is its name, each argument as a key and a value, and `end`. Each pair stands around its part."""

    name: tuple[str, str]
    key: tuple[str, str]
    end: str
    #: Of an argument, and of what is nested within one.
    argument: Values
    nested: Values
    after_value: str = ""
    #: What may stand between two arguments.
    separators: tuple[str, ...] = ("",)


#: Models mix Python's spelling with JSON's, as their templates do.
_PYTHON = Values((('"', '"'), ("'", "'")), escapes=True)
_GEMMA = Values((('<|"|>', '<|"|>'),), keys=(("", ":"), ('<|"|>', '<|"|>:')))
COMMAS = (", ", ",")

#: LFM's `[get_weather(city="Oslo")]`.
PYTHONIC = Notation(("", "("), ("", "="), ")", _PYTHON, _PYTHON, separators=COMMAS)
#: Qwen3.5's `<function=get_weather><parameter=city>Oslo</parameter></function>`, with each part on its own line.
PARAMETERS = Notation(
    ("\n<function=", ">"),
    ("\n<parameter=", ">\n"),
    "\n</function>",
    Values((("", ""),)),
    _PYTHON,
    after_value="\n</parameter>",
)
#: MiniCPM5's `<function name="get_weather"><param name="city">Oslo</param></function>`. Up to the name, that is
#: its opening.
XML = Notation(
    ("", '">'),
    ('<param name="', '">'),
    "</function>",
    Values((("<![CDATA[", "]]>"), ("", ""))),
    _PYTHON,
    after_value="</param>",
)
#: Gemma 4's `call:get_weather{city:<|"|>Oslo<|"|>}`.
GEMMA = Notation(("call:", "{"), ("", ":"), "}", _GEMMA, _GEMMA, separators=COMMAS)
