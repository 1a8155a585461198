"""What may stand anywhere in a question, in English and Chinese: courtesies, conditions and words for signs."""

from tabthink.check.notation import FUNCTIONS, Rule

COUNTS = {
    word: count
    for words in (
        "zero one two three four five six seven eight nine ten",
        "零 一 二 三 四 五 六 七 八 九 十",
        "- first second third fourth fifth",
        "- tenth hundredth thousandth",
    )
    for count, word in enumerate(words.split())
} | {"两": 2, "integer": 0, "whole number": 0, "整数": 0}
#: "To the nearest hundred" as a count of decimal places.
NEAREST = {"ten": -1, "hundred": -2, "thousand": -3, "million": -6, "10": -1, "100": -2, "1000": -3}
DOMAINS = {
    "实": "real",
    "复": "complex",
    "正": "positive",
    "负": "negative",
    "非负": "nonnegative",
    "整": "integer",
    "non-negative": "nonnegative",
}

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
    r"|briefly|without (?:using )?a calculator)\b!?",
    r"\b(?:(?:can|could|would|will) (?:you|u|someone)|i (?:need|want) (?:you )?to|tell me"
    r"|how (?:do|can) (?:i|you)|how to)\b",
    r"\b(?:by|using|with) (?:the )?(?:quadratic formula|factoring|completing the square|substitution"
    r"|elimination|(?:integration by )?parts|(?:chain|product|quotient|power) rule|l'h[oô]pital's rule)",
    # Ways to write an answer that leave its value alone.
    r"(?:give|express|write|enter) your answer (?:(?:in|using|with) interval notation|as an interval"
    r"|in terms of π|in radians"
    r"|as an? (?:mixed number|ordered (?:pair|triple)(?:,? (?:in the form )?\(x, ?y(?:, ?z)?\))?)"
    r"|in the form (?:a ?\+ ?b ?i(?:,? where a and b are (?:real numbers|integers))?|\(x, ?y\)))",
    r"(?:your answer should be )?(?:in|of) the form a ?\+ ?b ?i(?:,? where a and b are (?:real numbers|integers))?",
    r"(?:(?:express|give) (?:your|an) answer |, )(?:as a residue (?:modulo [0-9]+|from 0 to [0-9]+)"
    r"|between 0 and [0-9]+)"
    r"(?: ?, inclusive)?(?=\s*(?:[.)]|$))",
    r"\bin your head\b|\bas a mixed number\b",
    r",? in (?:square )?units\b,?|\bsimplify your answer\b(?: as much as possible)?",
    r"(?<=expression )in [a-z](?= ?:)",
    r"并?(?:将|把)最终答案放在\s*\\boxed\s*\{\s*\}\s*[中里内]",
    r"请问|请你?|帮我|帮忙|麻烦|谢谢|一下"
    r"|逐步推理|一步一步地?|并?(?:写出|给出)(?:详细)?(?:过程|步骤)|下列|下面的?|以下",
    r"用(?:配方|公式|因式分解|代入|消元|加减消元|分部积分)法",
]

_COUNT = r"[0-9]{1,2}|one|two|three|four|five|six|seven|eight|nine|ten|[一二两三四五六七八九十]"
_GIVE = (
    r"(?:(?:and )?(?:give|express|write|leave|state|enter) "
    r"(?:it|(?:your|the) (?:final )?(?:answers?|results?)) |(?:when )?(?:expressed|written) )?"
)
_ROUND = (
    rf"{_GIVE}(?:(?:and )?round(?:ed|ing)?(?: it| (?:your|the) (?:answers?|results?))? "
    r"|correct |accurate )?to "
)
_DOMAIN = r"(?:(?:real|complex|positive|non-?negative|negative|integer)s? ?)+"
#: "Enter all the real roots, separated by commas" adds nothing to a question that asks for the real roots.
REPEATED_REQUEST = (
    r"^(.*?\b((?:real|integer|complex|positive) |).*?)(?:enter|list|give) (?:all |your )?(?:the )?\2(?:possible )?"
    r"(?:solutions|roots|values|answers?)(?: as a list)?,? separated by commas(?:,? in any order)?"
)
# Each is cut out of the question; its named groups become conditions of the task. Formats are about the answer.
FORMATS = [
    rf"{_ROUND}(?P<places>{_COUNT}) (?:decimal places?|decimals?|places?|d\.?ps?\b)",
    rf"{_ROUND}the nearest (?P<places>integer|whole number|tenth|hundredth|thousandth)\b",
    rf"{_ROUND}the nearest (?P<nearest>{'|'.join(NEAREST)})\b(?![- ](?:thousand|million))",
    rf"{_ROUND}(?P<figures>{_COUNT}) (?:significant (?:figures?|digits?)|sig figs?|s\.?f\b)",
    rf"(?:结果)?(?:保留|精确到)(?:小数点后)? ?(?P<places>{_COUNT}) ?位(?!有效)(?:小数)?",
    r"(?:结果)?保留(?P<places>整数)",
    rf"(?:结果)?保留 ?(?P<figures>{_COUNT}) ?位有效数字",
    rf"{_GIVE}(?:as an?|in|(?:in)?to an?) (?:terminating )?(?P<form>decimal|percent)(?:age| form| number)?\b",
    rf"{_GIVE}(?:as an?|(?:in)?to an?) (?:simplified |common |reduced |improper )*(?P<form>fraction)\b",
    rf"{_GIVE}(?:in|to) (?:its )?(?P<lowest>simpl(?:est|ified) (?:radical )?form|lowest terms)|(?:and"
    rf"|then) (?P<lowest_>simplify)\b"
    r"(?: (?:your|the) (?:answer|result))?(?: completely| fully| as much as possible)?",
    r"(?:化[成为]|用|写成)(?P<form>小数|分数|百分数)(?:表示)?",
]
CONDITIONS = [
    r"(?:with respect to|w\.?r\.?t\.?) (?P<variables>[a-zθ])\b",
    r"(?:关于|对) ?(?P<variables>[a-z]) ?(?:的(?=方程|不等式)|(?=的|求))",
    r"(?<=solve )\s*for (?P<variables>[a-zθ](?:(?:, ?| and |, and )[a-z]\b(?= *(?:[:,.\n]|and|in|if)))*)"
    r"(?= *[:,.\n]| [a-z]{2}| +[0-9a-z(\\])",
    r"\bfor (?P<variables>[a-zθ](?:(?:, ?| and |, and )[a-z])*)(?= *(?:[.?:]|$|, [a-z]{3}|(?:where|in) ))",
    rf"\b(?:over|in|for) (?:the )?(?:set of )?(?P<domain>{_DOMAIN})(?:numbers|(?<= )[a-z]\b(?! *[-+*/^=]))?",
    rf"\b(?:(?:where|if|given that|given|assuming|and) )?[a-z] is (?:an? )?(?P<domain>{_DOMAIN})(?:number)?",
    rf"\b(?P<domain>{_DOMAIN})(?=solutions?|roots?|zeros?|zeroes|values?|numbers?|[a-z] such)",
    r"在(?P<domain>实|复)数范围内",
    r"(?P<domain>(?:非负|正|负)?(?:实|复|整)|非负|正|负)数?(?=[根解])",
]

_N = r"[0-9]+(?:\.[0-9]+)?"
_LAST = r"(?=\s*(?:[?,]|\.(?![0-9])|$))"  # "the root of 16 plus 9" could mean two things
_SHARE = r"[0-9]+/[0-9]+|\\frac\{[0-9]+\}\{[0-9]+\}"
AMBIGUITIES = [
    (
        r"[0-9] ?(?:plus|minus|加上?|减去?) ?[0-9]+(?: squared| cubed| ?的)",
        "It is not clear how much the last words apply to.",
    ),
    (r"^[^!]*[-+*/=][^!]*(?:[0-9]|(?<![A-Za-z])[a-z])!$", "The final ! may or may not be a factorial."),
    (r"[0-9](?:\.\.\.|…)", "It is not clear what the dots stand for."),
    (r"(?:^|[-+*]|is) ?[\[{][-0-9./]+[\]}]", "The brackets may mean the whole or the fractional part."),
    (r"\b0[xb][0-9]", "The question has a number in another base."),
    (r"(?<![A-Za-z])[a-z] ?%", "It is not clear whether the answer includes the percent sign."),
    (rf"to the power (?:of )?-?{_N}(?: ?[a-z]\b| /|/ |[-+*^])", "It is not clear where the exponent ends."),
    (r"\^[0-9]{2,}[a-z(].*d[a-z]\b", "It is not clear where the upper bound ends."),
    (
        rf"(?:(?<![0-9a-z)])(?<![0-9)] )-|/){_N}"
        r"(?: squared| cubed| (?:raised )?to the| ?的 ?(?:平方|立方|[0-9]+ ?次))",
        "It is not clear how much is raised to the power.",
    ),
]
OPERATOR_WORDS: list[Rule] = [
    (
        r"\b([2-5])(?:nd|rd|th)(?= derivative)",
        lambda m: ("second", "third", "fourth", "fifth")[int(m[1]) - 2],
    ),
    (rf"(?:the )?square of ({_N}){_LAST}", r"\1^{2}"),
    (rf"(?:the )?factorial of ([0-9]+){_LAST}", r"\1! "),
    (rf"(?:the )?square root of ({_N}){_LAST}", r"sqrt(\1)"),
    (rf"(?:the )?cube root of (-?{_N}){_LAST}", r"cbrt(\1)"),
    (rf"log(?:arithm)? base ({_N}) of ({_N}){_LAST}", r"log_{\1}(\2)"),
    (rf"根号 ?({_N})", r" sqrt(\1)"),
    (rf"({_N}) ?(?:%|percent) of (?={_N}\s*(?:[?,]|\.(?![0-9])|$))", r"\1% * "),
    (rf"(?:^|(?<=[a-z] ))({_SHARE}) of (?={_N}{_LAST})", r"(\1) * "),
    (r"(?<![\w.^/])([0-9]+)(?: choose |C)([0-9]+)(?![\w^]|\.[0-9])", r"\\binom{\1}{\2}"),
    (rf"的 ?({_N})%", r" * \1%"),
    (rf" (?:raised )?to the power (?:of )?(-?{_N}(?:/[0-9]+)?)", r"^{\1}"),
    (r" (?:raised )?to the ([0-9]+)(?:st|nd|rd|th) power", r"^{\1}"),
    (r" ?的 ?([0-9]+) ?次方", r"^{\1}"),
    (r" squared\b| ?的平方(?![根和差])", "^{2}"),
    (r" cubed\b| ?的立方(?![根和差])", "^{3}"),
    (r"(?<=[0-9]) factorial\b| ?的阶乘", "! "),
    (r"\b(?:times|multiplied by)\b|乘以?", " * "),
    (r"\bdivided by\b|除以", " ÷ "),
    (r"\bplus\b|加上?", " + "),
    (r"\bminus\b|减去?", " - "),
    (r" equals (?=[-0-9])", " = "),
    (r"(?<=[0-9]) ?\(([a-z] ?[<>≤≥≠] ?-?[0-9]+)\)", r", \1"),
    (r"[,;] ?([a-z]) ?= ?\?\s*$", r", find \1"),
    (r"\b(?:approaches|tends to|goes to)\b|趋(?:近于|向于|于|近|向)", "→"),
]
