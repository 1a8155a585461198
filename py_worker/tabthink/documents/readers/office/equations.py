"""Office's equations (OMML) as LaTeX. An element that is not known here still gives the text within it."""

import re
import unicodedata
from xml.etree.ElementTree import Element

from tabthink.documents.readers.office.package import is_on, value

_NAMES = (
    "∑sum ∏prod ∫int ∬iint ∭iiint ∮oint ⋃bigcup ⋂bigcap ×times ÷div ±pm ∓mp ·cdot ⋅cdot ∙cdot ∞infty "
    "≤le ≥ge ≠ne ≈approx →to ∈in ∂partial …ldots ∘circ"
)
_SIGNS = {each[0]: each[1:] for each in _NAMES.split()}
_ACCENTS = {
    "\u0303": "tilde",
    "\u0304": "bar",
    "\u0305": "bar",
    "‾": "bar",
    "¯": "bar",
    "→": "vec",
    "~": "tilde",
    "\u0307": "dot",
    "\u0308": "ddot",
    "\u20d7": "vec",
}
_FUNCTION = re.compile(
    r"(?<![a-zA-Z\\])(?:(?:arc)?(?:sin|cos|tan)h?|cot|sec|csc|log|ln|exp|lim|min|max|det)(?![a-z])"
)


def equation(element: Element) -> str:
    """Of an `oMath`, or an `oMathPara` that stands on a line of its own."""
    if element.tag == "oMathPara":
        return " ".join(f"$${_latex(each).strip()}$$" for each in element.iter("oMath"))
    return f"${_latex(element).strip()}$"


def _latex(element: Element | None) -> str:
    if element is None or element.tag.endswith("Pr") or element.tag == "del":
        return ""

    def part(name: str) -> str:
        return _latex(element.find(name)).strip()

    def script(sign: str, name: str) -> str:
        return f"{sign}{{{text}}}" if (text := part(name)) else ""

    def joined(separator: str, name: str) -> str:
        return separator.join(_latex(each).strip() for each in element.findall(name))

    match element.tag:
        case "t":
            return _FUNCTION.sub(r"\\\g<0> ", "".join(map(_symbol, element.text or "")))
        case "f" if value(element, "fPr/type") == "noBar":
            return rf"{{{part('num')} \atop {part('den')}}}"
        case "f":
            return rf"\frac{{{part('num')}}}{{{part('den')}}}"
        case "sSup" | "sSub" | "sSubSup":
            return part("e") + script("_", "sub") + script("^", "sup")
        case "sPre":
            return "{}" + script("_", "sub") + script("^", "sup") + part("e")
        case "rad":
            degree = "" if is_on(element, "radPr/degHide") else part("deg")
            return rf"\sqrt{f'[{degree}]' if degree else ''}{{{part('e')}}}"
        case "nary":
            sign = _symbol(value(element, "naryPr/chr", "∫")).strip()
            return f"{sign}{script('_', 'sub')}{script('^', 'sup')} {part('e')}"
        case "d":
            left, right = (
                value(element, f"dPr/{end}Chr", default) for end, default in (("beg", "("), ("end", ")"))
            )
            return _symbol(left) + joined(value(element, "dPr/sepChr", "|"), "e") + _symbol(right)
        case "func":
            return f"{part('fName')} {part('e')}"
        case "limLow" | "limUpp":
            return part("e") + script("_" if element.tag == "limLow" else "^", "lim")
        case "acc":
            return rf"\{_ACCENTS.get(value(element, 'accPr/chr'), 'hat')}{{{part('e')}}}"
        case "bar":
            return rf"\{'over' if value(element, 'barPr/pos') == 'top' else 'under'}line{{{part('e')}}}"
        case "m":
            return r"\begin{matrix}" + joined(r" \\ ", "mr") + r"\end{matrix}"
        case "mr":
            return joined(" & ", "e")
        case "eqArr":
            return r"\begin{aligned}" + joined(r" \\ ", "e") + r"\end{aligned}"
    return "".join(map(_latex, element))


def _symbol(sign: str) -> str:
    # PowerPoint saves an italic x as the character "mathematical italic x".
    if unicodedata.name(sign or " ", "").startswith(("MATHEMATICAL ITALIC", "MATHEMATICAL BOLD", "PLANCK")):
        sign = unicodedata.normalize("NFKC", sign)
    if sign in _SIGNS:
        return rf"\{_SIGNS[sign]} "
    if sign in ("{", "}", "%", "$", "#"):
        return "\\" + sign
    if sign and sign in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ":
        name = unicodedata.name(sign).split()[-1].lower().replace("lamda", "lambda")
        return rf"\{name if sign.islower() else name.title()} "
    return {"−": "-", "\u2061": "", "\u200b": ""}.get(sign, sign)
