"""What is taken out of a question, or rewritten, before the grammar sees it. In English and Chinese."""

from tabthink.check.notation.spelling import FUNCTIONS, WORD, Rule

COUNTS = {
    word: count
    for words in ("zero one two three four five six seven eight nine ten", "零 一 二 三 四 五 六 七 八 九 十")
    for count, word in enumerate(words.split())
} | {"两": 2}
#: "To the nearest hundred" as a count of decimal places.
NEAREST = {"integer": 0, "whole number": 0, "整数": 0, "tenth": 1, "hundredth": 2, "thousandth": 3}
NEAREST |= {"ten": -1, "hundred": -2, "thousand": -3, "million": -6, "10": -1, "100": -2, "1000": -3}
FORM_NAMES = {"小数": "decimal", "分数": "fraction", "百分数": "percent"}

# Words that change nothing about which answer is right.
COURTESIES = [
    r"(?<=\n) ?[0-9]\) ",
    r"^(?:(?:hi|hello|hey|yo|ok|okay|now|next|so|um+|also|and|there|quick question|another one|one more"
    r"|你好)\b[ ,!.:]*)+",
    r"(?:(?:can|could|would|will) (?:you|u) (?:please |pls |plz )?|i need (?:some )?|please )?help(?: me)?(?: out)?"
    r"(?: with (?:my |this |some |an? )?(?:maths? |algebra |calculus )?(?:homework|hw|assignment|problem|question|this)"
    r"| to)?\b[?!.:,]*",
    r"\bi(?:'?m| am) (?:stuck(?: on(?: this(?: one| problem| question)?)?)?"
    r"|doing (?:my )?(?:maths? )?homework)\b[!.:,]*",
    # The number of an exercise, and what it is worth.
    r"^(?:(?:question|problem|exercise|ex|q)\.? ?[0-9]*[a-z]?[:.)]|(?:question|problem|exercise|q"
    r"|#) ?[0-9]+[a-z]?(?= [A-Za-z]{3}))",
    rf"^(?:[0-9]{{1,2}}\.? ?)?(?:\(?(?:[0-9]{{1,2}}[a-z]?|[a-z]"
    rf"|[ivx]{{2,4}})[.)] ?)+(?= (?!(?:{FUNCTIONS})\b)[A-Za-z]{{4}})",
    r"[(\[] ?(?:total:? )?[0-9]{1,2} ?(?:marks?|points?|pts?|分) ?[)\]]",
    r"(?:and )?put (?:your|the) (?:final )?answer (?:with)?in (?:\\boxed\s*\{\s*\}|a box)",
    r"(?:and )?box (?:your|the) (?:final )?answer",
    r"(?:(?:reason|think|explain|work)(?: it out)? )?step[- ]by[- ]step",
    r"(?:and )?(?:show(?:ing)?|explain) (?:me )?(?:all )?(?:your |the )?(?:work(?:ing)?|steps|reasoning)",
    r"\b(?:please|pls|plz|plss+|kindly|thanks(?: in advance| a lot)?|thank (?:you|u)|thx|ty|asap|for me"
    r"|briefly)\b!?",
    r"\b(?:(?:can|could|would|will) (?:you|u|someone)|i (?:need|want) (?:you )?to|tell me"
    r"|how (?:do|can) (?:i|you)|how to)\b",
    r"\b(?:by|using|with) (?:the )?(?:quadratic formula|factoring|completing the square|substitution"
    r"|elimination|(?:integration by )?parts|(?:chain|product|quotient|power) rule|l'h[oô]pital's rule)",
    # Ways to write an answer that the type of its result already holds it to.
    r"(?:give|express|write|enter) your answer (?:as an ordered (?:pair|triple)"
    r"(?:,? (?:in the form )?\(x, ?y(?:, ?z)?\))?|in the form \(x, ?y\))",
    r"(?:(?:express|give) (?:your|an) answer |, )(?:as a residue (?:modulo [0-9]+|from 0 to [0-9]+)"
    r"|between 0 and [0-9]+)(?: ?, inclusive)?(?=\s*(?:[.)]|$))",
    r"\bin your head\b|,? in (?:square )?units\b,?|(?<=expression )in [a-z](?= ?:)",
    r"并?(?:将|把)最终答案放在\s*\\boxed\s*\{\s*\}\s*[中里内]",
    r"请问|请你?|帮我|帮忙|麻烦|谢谢|一下"
    r"|逐步推理|一步一步地?|并?(?:写出|给出)(?:详细)?(?:过程|步骤)|下列|下面的?|以下",
    r"用(?:配方|公式|因式分解|代入|消元|加减消元|分部积分)法",
]

#: "Enter all the real roots, separated by commas" adds nothing to a question that asks for the real roots.
REPEATED_REQUEST = (
    r"^(.*?\b((?:real|integer|complex|positive) |).*?)(?:enter|list|give) (?:all |your )?(?:the )?\2(?:possible )?"
    r"(?:solutions|roots|values|answers?)(?: as a list)?,? separated by commas(?:,? in any order)?"
)

_COUNT = r"[0-9]{1,2}|one|two|three|four|five|six|seven|eight|nine|ten|[一二两三四五六七八九十]"
_GIVE = (
    r"(?:(?:and )?(?:give|giving|express|write|leave|leaving|state|enter) "
    r"(?:it|(?:your|the) (?:final )?(?:answers?|results?)) |(?:when )?(?:expressed|written) )?"
)
_ROUND = (
    rf"{_GIVE}(?:(?:and )?round(?:ed|ing)?(?: it| (?:your|the) (?:answers?|results?))? "
    r"|correct |accurate )?\bto "
)
# A further word may change the meaning, as in "as a percentage of 80" and "to the nearest ten thousandth".
_ENDS = r"\b(?![- ]*(?!(?:and|then|in|to|correct|rounded|when|if|where|give|express)\b)[a-z]{2})"
#: Each is cut out of the question. Its named groups fill in the task's Form.
FORMS = [
    rf"{_ROUND}(?P<places>{_COUNT}) ?(?:decimal places?|decimals?|d\.?ps?){_ENDS}",
    rf"{_ROUND}(?:the )?nearest (?P<nearest>{'|'.join(NEAREST)}){_ENDS}",
    rf"{_ROUND}(?P<figures>{_COUNT}) ?(?:significant (?:figures?|digits?)|sig figs?|s\.?f){_ENDS}",
    rf"(?:结果)?(?:保留|精确到)(?:小数点后)? ?(?P<places>{_COUNT}) ?位(?!有效)(?:小数)?",
    r"(?:结果)?保留(?P<nearest>整数)",
    rf"(?:结果)?保留 ?(?P<figures>{_COUNT}) ?位有效数字",
    rf"{_GIVE}\b(?:as an?|in|(?:in)?to an?) (?:terminating )?(?P<name>decimal|percent)(?:age| form| number)?{_ENDS}",
    rf"{_GIVE}\b(?:as|(?:in)?to) an? (?:(?P<simplest>simplified|reduced|common) )*(?P<name>fraction){_ENDS}",
    rf"{_GIVE}\b(?:as|(?:in)?to) an? (?P<name>improper(?= fraction)|mixed) (?:fraction|number){_ENDS}",
    rf"{_GIVE}\b(?:in|using|with|as an) (?P<name>interval|radians)(?: notation)?(?=\s*(?:[.?]|$))",
    rf"{_GIVE}\b(?:in|to) (?:its )?(?P<simplest>simpl(?:est|ified) (?:radical )?form|lowest terms){_ENDS}",
    r"(?:\b(?:and|then) |(?=simplify your))(?P<simplest>simplify)\b(?: (?:your|the) (?:answer|result))?"
    rf"(?: completely| fully| as much as possible)?{_ENDS}",
    rf"(?:{_GIVE}|your answer should be )\b(?:in|of) the form (?P<exact>a ?\+ ?b ?i)"
    r"(?:,? where a and b are (?:real numbers|integers))?",
    rf"{_GIVE}\b(?P<exact>in terms of π|exact(?= (?:value|solution|root))|without (?:using )?a calculator)",
    r"(?:化[成为]|用|写成)(?P<name>小数|分数|百分数)(?:表示)?",
]

_N = r"[0-9]+(?:\.[0-9]+)?"
#: Notation that is refused outright, with the reason.
AMBIGUITIES = [
    (
        r"^[^!]*(?:[-+*/=]|[0-9][^0-9!]|\bof\b)[^!]*(?:[0-9]|(?<![A-Za-z])[a-z])!$",
        "The final ! may or may not be a factorial.",
    ),
    (r"[0-9](?:\.\.\.|…)", "It is not clear what the dots stand for."),
    (r"(?:^|[-+*]|is) ?[\[{][-0-9./]+[\]}]", "The brackets may mean the whole or the fractional part."),
    (r"(?i)\bpoint [0-9]", "It is not clear whether the point is a decimal point."),
    ("正负", "It is not clear which signs are meant."),
    (r"\b0[xb][0-9]", "The question has a number in another base."),
    (r"(?<![A-Za-z])[a-z] ?%", "It is not clear whether the answer includes the percent sign."),
    (r"\^[0-9]{2,}[a-z(].*d[a-z]\b", "It is not clear where the upper bound ends."),
]
#: Words for signs. `bracketing` tries every order of the operators that follow a WORD.
SIGNS: list[Rule] = [
    (r"\bw\.?r\.?t\b\.?", "with respect to"),
    (
        r"\b(solve for|find) ([a-zθ](?:, ?[a-z](?= *[:\n]))*)(?:, *|\s+)"
        r"(?=(?:[0-9(\\|]|[a-z]\b)[^a-z]*(?:[a-z][^a-z]+)*[=<>≤≥])",
        r"\1 \2: ",
    ),
    (rf"根号 ?({_N})", r" sqrt \1"),
    (r"(?<=[0-9}]) ?per ?cent\b", "%"),
    # Nobody divides by a percentage in "3/4% of 80" or in "3/4% as a decimal".
    (r"(?<![\w.^/])([0-9]+)/([0-9]+) ?%(?= of )", r"\\frac{\1}{\2}%"),
    (r"^((?:write|convert|express) +(?:[0-9]+ )?)([0-9]+)/([0-9]+) ?%(?=[\s.?]*$)", r"\1\\frac{\2}{\3}%"),
    (r"(?<![\w.^/])([0-9]+)(?: choose |(?-i:C))([0-9]+)(?![\w^]|\.[0-9])", r"\\binom{\1}{\2}"),
    (r"(?<=[0-9]) factorial\b| ?的阶乘", "! "),
    (rf"的 ?({_N}%)", rf" {WORD}* \1"),
    (r" (?:raised )?to the power (?:of )?", f" {WORD}^ "),
    (r" (?:raised )?to the ([0-9]+)(?:st|nd|rd|th) power| ?的 ?([0-9]+) ?次方", rf" {WORD}^ {{\1\2}}"),
    (r" squared\b| ?的平方(?![根和差])", f" {WORD}^ {{2}}"),
    (r" cubed\b| ?的立方(?![根和差])", f" {WORD}^ {{3}}"),
    (r"\b(?:times|multiplied by)\b|乘以?", f" {WORD}* "),
    (r"\bplus\b|加上?", f" {WORD}+ "),
    (r"(?:^|(?<=\bis )|(?<=\bof ))minus (?=[0-9])", "-"),
    (r"\bminus\b|减去?", f" {WORD}- "),
    (r" equals (?=[-0-9])", " = "),
    (r"(?<=[0-9]) ?\(([a-z] ?[<>≤≥≠] ?-?[0-9]+)\)", r", \1"),
    (r"[,;] ?([a-z]) ?= ?\?\s*$", r", find \1"),
    (r"\b(?:approaches|tends to|goes to)\b|趋(?:近于|向于|于|近|向)", "→"),
]
DIVISION: list[Rule] = [(r"\bdivided by\b|除以", f" {WORD}÷ ")]
