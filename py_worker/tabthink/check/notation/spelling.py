"""One spelling for plain text, Unicode and LaTeX, and the line between maths and words. No SymPy."""

import re
import unicodedata
from collections.abc import Callable

#: A number in digits, perhaps with thousands separators in plain text or LaTeX.
NUMERAL = r"(?:[1-9][0-9]{0,2}(?:(?:,|\{,\}|\\,|,\\!)[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?"
FUNCTIONS = "arcsin|arccos|arctan|sinh|cosh|tanh|sqrt|cbrt|sin|cos|tan|cot|sec|csc|exp|abs|log|ln|lg"
RELATION = "[=≈<>≤≥≠]"
LETTER = "[A-Za-zα-ορ-ω]"
#: Stands for a formula in the result of `skeleton`: a private-use character, different for each formula.
SLOT = "[\ue000-\ue0ff]"
#: Precedes an operator that was typed as a word. Words have no agreed order of operations, unlike signs.
WORD = "‹"
#: A formula between LaTeX's delimiters.
TYPESET = r"(?s)\$\$.+?\$\$|\$[^$]*[^$ ]\$(?![0-9])|\\\(.+?\\\)|\\\[.+?\\\]"
#: Separates the members of a list.
SEPARATOR = r"[,;]|\b(?:and|or)\b|或者?|和"

#: LaTeX's commands, after the sign that each stands for.
_COMMANDS = """* times cdot ast; ÷ div; ± pm; ∓ mp; ≤ le leq leqslant; ≥ ge geq geqslant; ≠ ne neq; < lt; > gt; ≈ approx;
→ to rightarrow; ∞ infty; ∫ int; ∈ in; ∪ cup; ∅ emptyset varnothing; ≡ equiv; … ldots dots cdots dotsb dotsc dotsm;
π pi; θ theta; α alpha; β beta; γ gamma; λ lambda; φ phi varphi; ω omega; ⌊ lfloor; ⌋ rfloor; ⌈ lceil; ⌉ rceil;
| vert lvert rvert mid; \\binom dbinom tbinom; \\mod bmod pmod; \\overline bar; \\frac dfrac tfrac"""
_SYMBOLS = {name: sign for sign, *names in map(str.split, _COMMANDS.split(";")) for name in names}
_SYMBOLS |= dict.fromkeys(("left", "right", "big", "Big", "bigl", "bigr", "Bigl", "Bigr", "bigg"), "")
_SYMBOLS |= {"limits": "", "displaystyle": "", "lim": " lim", "quad": " ", "qquad": " "}
_SYMBOLS |= {name: f" {name} " for name in FUNCTIONS.split("|")}
_SIGNS = str.maketrans(
    {"×": "*", "·": "*", "⋅": "*", "∗": "*", "−": "-", "–": "-", "⁄": "/", "⩽": "≤", "⩾": "≥", "′": "'"}
    | {"⋯": "…", "’": "'", "、": ",", "。": ". ", "√": " sqrt ", "∛": " cbrt ", "`": " ", "~": " ≈ "}
)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _repeating(match: re.Match[str]) -> str:
    whole, fixed, cycle = match.groups()
    top = int(whole + fixed + cycle) - int(whole + fixed)
    return rf"\repeat{{{top}}}{{{'9' * len(cycle)}{'0' * len(fixed)}}}"


def _matrix(match: re.Match[str]) -> str:
    rows = ", ".join(f"({row.replace('&', ',')})" for row in match[2].split("\\\\") if row.strip())
    return " ".join((rf"\det(\matrix({rows}))" if match[1] == "v" else rf"\matrix({rows})").split())


def _nested_lists(match: re.Match[str]) -> str:
    rows = (f"({row.replace(',', ', ')})" for row in re.findall(r"\[([^\[\]]*)\]", match[1]))
    return rf"\matrix({', '.join(rows)})"


Rule = tuple[str, str | Callable[[re.Match[str]], str]]
# These run before NFKC, which would flatten x² to x2.
_SHAPES: list[Rule] = [
    (r"(?<![\w)])³√", "∛"),
    ("[³⁴⁵]√", "\ufffd"),  # 2³√8 may be 2³ × √8 or 2 × ∛8
    ("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ⁿˣ]+", lambda m: f"^{{{_plain(m[0])}}}"),
    ("[₀-₉]+", lambda m: f"_{{{_plain(m[0])}}}"),
    ("[¼-¾⅐-⅞]", lambda m: r"\frac{{{}}}{{{}}}".format(*_plain(m[0]).split("⁄"))),
    ("[，；]", lambda m: _plain(m[0]) + " "),
    ("ℝ", " R "),
    ("º", "°"),
    ("[‹\u02b0-\u02ff\u1d2c-\u1dbf\u2070-\u209f\u2460-\u24ff\ue000-\uf8ff]", "\ufffd"),
]
_SPELLINGS: list[Rule] = [
    (r"(?s)\\begin\{([pbv])matrix\}(.{1,600}?)\\end\{\1matrix\}", _matrix),
    (r"\[ *(\[[^\[\]]{1,200}\](?: *, *\[[^\[\]]{1,200}\]){1,9}) *\]", _nested_lists),
    (r"\{([^{}]+)\\choose\b([^{}]+)\}", r"\\binom{\1}{\2}"),
    (r"(?<=[-+*,] )\.\.\.|(?<=[-+*,])\.\.\.", "…"),
    (r"\\not ?=", "≠"),
    (r"(?<=[0-9])(?:\{,\}|,\\!|\\,)(?=[0-9]{3}(?![0-9]))", ""),
    (r"\\\\(?:\[[0-9]+\w\w\])?", " ; "),
    (r"\\left\\\{\s*(?=\\begin)|\\right\.|\\begin\{array\}\{\w+\}", " "),
    (r"&(?= *[=<>])|(?<=[=;}\n]) *&", " "),
    (r"\\(?:begin|end)\{(?:cases|aligned|align\*?|array|equation\*?)\}", " "),
    (r"\\[()\[\],;:! ]|\$\$|\\?\$", " "),
    (r"(?a)(?<=[\w)])(?:\*\*| \*\* )(?=[\w(-])|(?<=[0-9)])(?: \*\*(?=[0-9(]))(?!.*\*\*)", "^"),
    (r"\*\*", " "),
    (r"\\(?:text|textbf|textrm|bold|mathrm|mathbf|mathbb|operatorname|mbox)\s*\{([^{}]*)\}", r" \1 "),
    (r"\^\s*(?:\\circ|\{\s*\\circ\s*\})|(?<=[0-9]) ?(?:degrees?\b|度)", "°"),
    (r"\\%", "%"),
    (r"\\\{", "⦃"),
    (r"\\\}", "⦄"),
    (r"\\([A-Za-z]+)", lambda m: _SYMBOLS.get(m[1], m[0])),
    (r"\\(frac|binom)\s*([0-9π])", r"\\\1{\2}"),
    (r"(\\(?:frac|binom)\{[^{}]*\})\s*([0-9a-zπ])", r"\1{\2}"),
    (r"(?<![\\\w])(gcd|lcm|max|min|det) *[(\[]([^()\[\]]*)\]", r"\\\1(\2)"),
    (r"(?<![\\\w])(gcd|lcm|max|min|det) *(?=\()", r"\\\1"),
    (r"(\\(?:gcd|lcm|max|min) ?\([0-9]+),(?=[0-9]+\))", r"\1, "),
    (r"(?<=[0-9)}!] )mod(?= [0-9])|(?<=\()mod(?= [0-9])|(?<=\( )mod(?= +[0-9])", r"\\mod"),
    (r"sqrt\s*\[([^\]]+)\]", r"\\root{\1}"),
    (r"([0-9]{1,20})\.([0-9]{0,20})\\(?:overline|bar|dot)\{([0-9]{1,20})\}", _repeating),
    (r"\blog(2|10)(?=\()", r"log_{\1}"),
    (r"\ba(sin|cos|tan)(?=\()", r"arc\1"),
    (r"(?<![A-Za-z])pi(?![A-Za-z])", "π"),
    (r"\btheta\b", "θ"),
    (r"(?i)\b(?:infinity|inf|oo)\b|无穷大?", "∞"),
    (r"(?:positive |正)∞", "∞"),
    (r"(?:negative |minus |负)∞", "-∞"),
    (r"<=", "≤"),
    (r">=", "≥"),
    (r"(?<= )!=", "≠"),
    (r"->", "→"),
    (r"==", "="),
    (r"\+/-", "±"),
    (r"[^\S\n]+", " "),
    (r"\bd ([a-zθ])\b", r"d\1"),
    (r"\{ | \}", lambda m: m[0].strip()),
]
_SHORT_NAMES = "pi|mod|gcd|lcm|max|min|det|inf|oo|and|or|if"
_TOKEN = re.compile(r"\\[A-Za-z]+|[A-Za-z]+(?:'s)?|[0-9]*\.[0-9]+|[^A-Za-z]")
_MATH_SIGN = re.compile(r"\\[A-Za-z]+|[0-9]*\.[0-9]+|[-+*/^_()\[\]{}|!%°'0-9÷±∓=≈<>≤≥≠→∞∫∈∪∅α-ω⦃⦄≡⌊⌋⌈⌉…‹]")
# Letters run together are a product only in the usual alphabets; anything else is a word.
_PRODUCT = re.compile(r"[A-Za-z]?|(?!by|my)[abcdkmnpqt]?[xyz]{1,3}e?|[abc]{2,3}|d[a-z]|mn|pq|uv|te|[xyb]i")


def normalise(text: str) -> str:
    """`text` with maths delimiters dropped and every sign in one spelling."""
    for pattern, replacement in _SHAPES:
        text = re.sub(pattern, replacement, text)
    text = _plain(text).translate(_SIGNS)
    for pattern, replacement in _SPELLINGS:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def spaced_products(text: str) -> str:
    """Between maths delimiters rs is r times s, though elsewhere it might be a word."""

    def spaced(run: re.Match[str]) -> str:
        known = not run[1] or is_math(run[1]) or re.fullmatch(f"{FUNCTIONS}|{_SHORT_NAMES}", run[1])
        return run[0] if known else " ".join(run[1])

    runs = r"\\(?:text\w*|math\w+|begin|end|operatorname|mbox)\s*(?:\{[^{}]*\})+|\\[A-Za-z]+|[A-Za-z]{5,}|([a-z]{2,4})"
    return re.sub(TYPESET, lambda span: re.sub(runs, spaced, span[0].replace("~", " ")), text)


def plain_digits(numeral: str) -> str:
    """`numeral` without its thousands separators."""
    return re.sub(r"[^0-9.]", "", numeral)


def letters_of(formula: str) -> set[str]:
    """The letters of a normalised formula, apart from those in the names of functions."""
    return set(re.findall(LETTER, re.sub(rf"\\[A-Za-z]+|{FUNCTIONS}", " ", formula)))


def join_thousands(text: str) -> str:
    """Reads 1,234 as one number."""
    return re.sub(NUMERAL, lambda match: plain_digits(match[0]), text)


def is_math(token: str) -> bool:
    """Whether one run of letters, or one sign, belongs to a formula."""
    if token.isascii() and token.isalpha():
        parts = re.split(FUNCTIONS, token)
        if len(parts) > 1:  # xsinx is maths, but "cost" and "using" are not
            return all(re.fullmatch("[xyz]?", part) for part in parts)
        return token == "lim" or (token not in ("I", "do") and bool(_PRODUCT.fullmatch(token)))
    return bool(_MATH_SIGN.fullmatch(token))


def skeleton(text: str) -> tuple[str, dict[str, str]]:
    """Normalised `text` with each formula replaced by a SLOT character, and the formula of each."""
    tokens = _TOKEN.findall(text)
    marks = "".join("m" if is_math(token) else "," if token in " \n,;" else "w" for token in tokens)
    formulas: dict[str, str] = {}
    for run in list(re.finditer("m(?:[m,]*m)?", marks))[:255]:
        slot = chr(0xE000 + len(formulas))
        formulas[slot] = re.sub(r"[ ,;]*[\n;][\s,;]*", "; ", "".join(tokens[run.start() : run.end()]))
        tokens[run.start() : run.end()] = [f" {slot} "] + [""] * (len(run[0]) - 1)
    return " ".join("".join(tokens).split()), formulas


def split_outside(text: str, separator: str) -> list[str]:
    """Splits at the pattern `separator` wherever no bracket is open, and drops empty parts."""
    parts, depth, start = [], 0, 0
    for match in re.finditer(rf"([(\[{{⦃])|([)\]}}⦄])|{separator}", text):
        depth += bool(match[1]) - bool(match[2])
        if not (match[1] or match[2] or depth):
            parts.append(text[start : match.start()])
            start = match.end()
    return [part.strip() for part in [*parts, text[start:]] if part.strip()]


def same_text(a: str, b: str) -> bool:
    """Whether two formulas differ in no more than spaces, braces and multiplication signs."""
    return re.sub(r"[\s{}*]", "", a) == re.sub(r"[\s{}*]", "", b)
