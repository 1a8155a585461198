"""The sentences that set a task of one formula, such as "Solve … for x", in English and Chinese."""

import re

from tabthink.check.notation import SLOT

# Templates match a whole skeleton: lower-case words without punctuation or articles, and formulas as
# <name>. A space in a template stands for one space or none.
_ASK = (
    "(?:(?:what is|what's|whats|what are|how much is|find|compute|calculate|evaluate|approximate|determine|work out"
    "|give|get|take|solve) )?"
)
_THING = (
    "(?:(?:expression|function|polynomial|quadratic|trinomial|fraction|number|binomial|radical|product) )*"
)
_EQUATION = (
    "(?:(?:linear|quadratic|cubic|rational|radical|exponential|logarithmic|simultaneous|absolute value"
    "|compound|system(?: of)?|equations?|inequality|inequalities) )*"
)
_RELATIONS = (
    "<body>(?: (?:and|和|且|与) <more>)?(?: and <most>)?"
    "(?: (?:where|for|with|if|given(?: that)?|such that|其中) <given>"
    "| (?:in|on|over|for <unknown_> in) (?:interval )?<interval>)?"
)
_UNKNOWNS = "(?:values? of |numbers? )?<unknown>(?: and <unknown2>)?"
_WHEN = "(?:when|at|for|if|where|given(?: that)?) <given>(?: and <given2>)?"
_DERIVATIVE = "(?:(?P<order>first|second|third|fourth|fifth) )?(?P<partial>partial )?derivative"
_ZH_ASK = "(?:求解|求出|求值|求|计算|算)?"
_ZH_WHAT = "(?:的?(?:值|结果))?(?:(?:是|等于|为|得)(?:多少|几|什么)?)?"
_ZH_EQUATION = "(?:[一二三]元[一二三]次|分式)?(?:方程|不等式)组?"
_ZH_DERIVATIVE = "(?:(?P<order>[一二三四])阶)?(?:导数|导函数)"
_SIDE = "(?: from (?P<side>left|right|above|below))?"
_TEMPLATES = [
    ("solve", f"solve (?:in |if |given )?{_EQUATION}{_RELATIONS}"),
    ("solve", f"{_ASK}(?:all )?(?:solutions?(?: set)?) (?:of|to|for) {_EQUATION}{_RELATIONS}"),
    ("roots", f"{_ASK}(?:all )?(?:roots?|zeros?|zeroes) of {_EQUATION}{_THING}{_RELATIONS}"),
    (
        "solve",
        f"{_ASK}(?:all )?{_UNKNOWNS} (?:if|when|in|given(?: that)?|such that|where|for which|satisfying"
        f"|(?:that|which) satisf(?:y|ies)) {_EQUATION}{_RELATIONS}",
    ),
    ("solve", f"find {_UNKNOWNS} {_RELATIONS}"),
    ("domain", f"{_ASK}domain of {_THING}<body>"),
    (
        "solve",
        f"(?:for )?(?:what|which) {_UNKNOWNS} (?:is|does|satisf(?:y|ies)) "
        f"{_EQUATION}(?:true )?{_RELATIONS}(?: satisfied| true)?",
    ),
    ("solve", f"(?:if |given (?:that )?)?{_RELATIONS} (?:then )?(?:solve|(?:what is|find) {_UNKNOWNS})"),
    ("solve", f"(?:求解|求|解)(?:{_ZH_EQUATION})? {_RELATIONS} (?:的(?:所有|全部)?(?:解集|解|根))?"),
    ("solve", f"(?:{_ZH_EQUATION})? {_RELATIONS} 的(?:所有|全部)?(?:解集|解|根){_ZH_WHAT}"),
    ("solve", f"(?:已知|若|如果)? {_RELATIONS} (?:求|则|那么) <unknown> (?:和 <unknown2> )?{_ZH_WHAT}"),
    (
        "simplify",
        f"(?:fully )?(?:simplify|reduce) (?:fully |completely )?{_THING}<body>(?: (?:fully|completely))?",
    ),
    ("simplify", f"(?:write|express|combine) {_THING}<body> (?:as|into) \\S single fraction"),
    ("simplify", f"{_ASK}simpl(?:est|ified) form of {_THING}<body>"),
    ("simplify", "(?:化简|简化|约分) <body>|<body_> (?:化简|约分)"),
    (
        "factor",
        f"(?:fully |completely )?factor(?:i[sz]e)? (?:fully |completely )?{_THING}<body>(?: (?:fully|completely))?",
    ),
    ("factor", f"{_ASK}(?:(?:prime )?factori[sz]ation|factored form) of <body>"),
    (
        "factor",
        "(?:因式分解|分解因式|分解质因数|分解) <body>"
        "|[把将对]? <body_> (?:进行)?(?:因式分解|分解因式|分解质因数)",
    ),
    ("expand", f"(?:expand|multiply(?: out)?|{_ASK}(?:expansion|expanded form) of) {_THING}<body>"),
    ("expand", "展开 <body>|[把将求]? <body_> (?:展开|的展开式)"),
    ("derivative", f"(?:differentiate|{_ASK}{_DERIVATIVE} of) {_THING}<body>(?: (?:at|when) <given>)?"),
    ("derivative", f"{_ASK}<mark> (?:if|for|of|when|where|given(?: that)?) {_THING}<body>"),
    (
        "derivative",
        f"(?:if|given(?: that)?|let|for) <body> (?:then )?(?:find|what is|compute) "
        f"(?:<mark>|(?:its )?{_DERIVATIVE})",
    ),
    ("derivative", f"{_ZH_ASK}(?:函数)? <body> (?:在 <given> 处)?的{_ZH_DERIVATIVE}{_ZH_WHAT}"),
    ("derivative", "求导数? <body>|对?(?:函数)? <body_> 求导数?"),
    ("derivative", "(?:已知|设|若)(?:函数)? <body> 求 <mark>"),
    (
        "integral",
        f"(?:integrate|{_ASK}(?:definite |indefinite |improper )?(?:integral|antiderivative)(?: of)?) "
        f"{_THING}<body>"
        "(?: (?:from|between) <lower> (?:to|and) <upper>| (?:over|on) (?:interval )?<interval>)?",
    ),
    ("integral", f"{_ASK}(?:definite )?integral from <lower> to <upper> of <body>"),
    ("integral", f"{_ZH_ASK}(?:不定|定)?积分 <body>"),
    (
        "integral",
        f"{_ZH_ASK}(?:函数)? <body> (?:从 <lower> 到 <upper> |在(?:区间)? <interval> 上)?"
        f"的(?:(?:不定|定)?积分|原函数){_ZH_WHAT}",
    ),
    ("limit", f"{_ASK}(?:limit|lim)(?: of)? {_THING}<body>(?: (?:as|when|at) <approach>{_SIDE})?"),
    ("limit", f"{_ASK}(?:limit|lim) as <approach>{_SIDE} of <body>"),
    ("limit", f"{_ASK}<body> as <approach>{_SIDE}"),
    ("limit", f"{_ZH_ASK}极限 <body>"),
    ("limit", f"{_ZH_ASK} <body> (?:[当在] <approach> 时)?的极限{_ZH_WHAT}"),
    ("limit", f"{_ZH_ASK}当? <approach> 时 求? <body> 的极限{_ZH_WHAT}"),
    ("value", f"{_ASK}(?:(?:exact )?(?:value|result) of )?{_THING}<body>(?: equal to| {_WHEN})?"),
    ("value", "(?P<operation>subtract) <operand> from <body>"),
    (
        "value",
        "(?:if|given(?: that)?|let) <given>(?: and <given2>)? "
        "(?:what is|find|evaluate|compute) (?:value of )?<body>",
    ),
    (
        "value",
        "(?:convert|write|express|round) <body>|what does <body_> equal|<body__> (?:is|equals)(?: what)?",
    ),
    ("value", f"{_ASK}(?P<operation>sum|product) of <body> and <operand>"),
    ("value", "(?P<operation>multiply|divide) <body> by <operand>"),
    ("value", "(?P<operation>add|multiply) <body> and <operand>"),
    ("value", f"(?:{_ZH_ASK}|[把将]) <body> {_ZH_WHAT}"),
    ("value", f"(?:当|已知|若) <given> 时? (?:求|计算) <body> {_ZH_WHAT}"),
]


def _pattern(template: str) -> str:
    return re.sub(r"(?<!\?P)<(\w+)>", rf"(?P<\1>{SLOT})", template).replace(" ", " ?")


TEMPLATES = [(kind, _pattern(template)) for kind, template in _TEMPLATES]
