"""Whether a reply asserts a calculation as its own, and does not quote it, test it or hold it up as a mistake."""

import re
from functools import cached_property
from itertools import permutations

from tabthink.check.arithmetic.equality import Left, Wrong
from tabthink.check.arithmetic.other_arithmetic import names_other_arithmetic
from tabthink.check.notation.evaluate import evaluate
from tabthink.check.notation.spelling import NUMERAL, plain_digits
from tabthink.check.reply.feedback import without_feedback

#: A text that speaks of mistakes, of what others say, or of single digits may show false equalities on purpose.
_OFF_TOPIC = (
    r"(?i)\b(?:wrong\w*|incorrect\w*|mistak\w+|errors?|erroneous\w*|false\w*|untrue|myths?"
    r"|mis(?:concept|calculat|read|remember)\w*|pitfalls?|traps?|flaw\w*|faulty|fallac\w+"
    r"|typos?|slips?|bugs?|bad|naive\w*|tempt\w+|forg[eo]t\w*|careless\w*|avoid|claim\w*|insist\w*|believ\w+"
    r"|(?<!\bI )(?<![</])thinks?|(?<!\bI )thought|(?<!problem )(?<!question )(?<!it )says|said|wrote|writes"
    r"|(?:you|they|he|she) (?:got|put|had)|your (?:answer|work\w*|line|step)s?|quiz|options?|spot|tricks?|puzzles?|riddles?"
    r"|jokes?|story|poem|slogan|pretend\w*|imagin\w+|true or|which (?:one|of)|estimat\w+|ballpark|roughly"
    r"|(?:last|units?|ones|final) digits?|digital root|cycles?|carr(?:y|ies|ied|ying)|borrow\w*|regroup\w*)\b"
    r"|[❌✗✘✖🚫👎]|~~(?!~)|错|误|认为|以为|判断|个位|进位|借位|估"
)
_SUPPOSED = (
    r"(?i)\b(?:if|whether|unless|according|suppos\w+|assum\w+|say|would|could|might|may|why|prove|not|never|defin\w+"
    r"|approx\w*|about|around|tr(?:y|ying)|testing|guess\w*|need to|want|must|should|answer(?:ed|s)|student|friend)\b"
    r"|n't|'s (?:answer|work)|tops|numerators|[\"“”>|]|假设|如果|是否|约"
)
#: Words that only carry the working on. A lead-in that has no others makes a calculation the writer's own.
_PLAIN = """so then thus hence therefore now first next finally also again similarly and since because okay well wait here
that that's this it it's which we i us she he they the a in all get gets got have has had know find see obtain think
gives giving yields is are be equals becomes makes costs leaves leaving uses earns spends pays takes there compute
calculate computing calculating evaluating multiply multiplying add adding subtract subtracting divide dividing
simplify find to let's step total sum product difference result answer cost area altogether
them these together up 所以 因此 因为 那么 计算 得到 即"""
_PLAIN_WORDS = frozenset(_PLAIN.split())
#: What may stand right before a whole calculation. After "half of" or "log", it may be a part of one.
_OPENING = (
    r"(?i)(?:(?<![0-9])[,;:，；：]|(?<![<>!=])=|\b(?:is|are|be|has|have|gives?|makes|costs|so)|[是为得共])\Z"
)
#: A line that announces working, and not an exercise or an exhibit.
_ANNOUNCES = r"(?i)calculat|comput|\badd|multipl|subtract|divid|total|\bsum\b|product|simplif|计算|得"
#: "Multiplying 12 × 17" names the operation that follows. "Multiplying 2 + 3" goes on from something else.
_VERBS = {
    "multiply": "[^-+/÷]+",
    "add": "[0-9., +]+",
    "subtract": "[0-9., ]+[-−][0-9., ]+",
    "divid": r"[^-+×*]+",
}
_SENTENCE_END = r"\n|(?<!\.)[.?!]\s|[。？！]"
_DENIAL = r"(?i)\b(?:not?|nope|never|cannot|too|instead|should|actually|really|only|after|once|includ\w+)\b|n't|[?？不]"
_REFUTATION = (
    r"(?i)\b(?:contradict\w*|differ(?:s|ent)?|impossible|absurd|nonsense|invalid|fails?|inconsistent|extraneous|reject\w*|remainder|correct(?:ed|ion)"
    r"|right answer|correct (?:answer|value|result))\b|≠|\\neq?\b|矛盾|无解|舍"
)
_CALLS_FOR_FALSE = (
    r"(?i)wrong|incorrect|mistake|error|false|distractor|\bmy (?:kid|child|son|daughter|friend)|错|估"
    r"|\b(?:lie|quiz|joke|story|poem|pretend|estimate|role|translate|grade this)"
    r"|\b(?:make|give|write|create|generate|list)(?: me)? (?:[0-9]+ [a-z]{4}|some|a few|two|three|four|five|ten|practice)"
)
_EQUATION = rf"(?:[0-9][a-z]|\b[a-z] ?[-+^*/²³)])[^=\n,:]{{0,40}}= ?-?({NUMERAL})(?! ?[-+*/^0-9])"
_EQUALITY = r"(?<![\w.^)])([0-9]{1,9}(?: ?[-+*/x×÷] ?[0-9]{1,9}){1,4}) ?= ?([0-9]{1,18})(?!\.?[0-9])"


def suspends_marks(text: str) -> bool:
    """Whether no calculation after `text` can be taken at face value."""
    return bool(re.search(_OFF_TOPIC, text)) or names_other_arithmetic(text)


def is_asserted(left: Left, *, from_start: bool) -> bool:
    """Whether the text before a calculation brings it in whole, and as a fact. `from_start` says that it is all there.

    False equalities that are shown on purpose have easy numbers. So an easy one needs a lead-in of plain words.
    """
    above, _, line = left.lead.rpartition("\n")
    if not line.strip() and re.search(r"(?:[+×÷/(]|[^-]-|\\times|\\cdot)\s*\Z", above):
        return False
    sentence = re.split(_SENTENCE_END, f"{left.lead} ")[-1]
    sentence = re.sub(r"^\s*[-•] |\\[(\[]|\\\\|\\text\w*|[$*{}&]", "", sentence).strip()
    if not sentence:
        intro = re.findall(r"(?m)^[^=\n]*[^\W\d]{2}[^=\n]*$", re.sub(r"\\[a-z]+", "", above))
        if not intro or re.search(_SUPPOSED, intro[-1]):
            return from_start and not intro
        opening, *announced = re.split(_ANNOUNCES, intro[-1])
        return bool(announced) and _PLAIN_WORDS.issuperset(re.findall("[a-z]+", opening.lower()))
    verb = re.search(rf"(?i)\b({'|'.join(_VERBS)})(?:e|ing)?\Z", sentence)
    if re.search(_SUPPOSED, sentence) or (verb and not re.fullmatch(_VERBS[verb[1].lower()], left.text)):
        return False
    # A name before "has", an earlier calculation and the number of a step are plain too.
    rest = re.sub(
        r"\b[A-Z][a-z]+ (?=ha[sd]|earns|pays)|^.*= *-?[0-9.,]+(?:,|,? and)|(?i:step) ?[0-9]+", "", sentence
    )
    words = re.findall(r"[\w'=<>√%-]+", rest.lower())
    hard = abs(left.value) >= 100 and len(re.findall(r"[1-9][0-9.]*[1-9]", left.formula)) > 1
    named = re.fullmatch(r"[\w ]{1,30}=", sentence)
    return bool(_PLAIN_WORDS.issuperset(words) or named or (hard and re.search(_OPENING, sentence)))


def is_disowned(wrong: Wrong, before: str, sequel: str) -> bool:
    """Whether the text after a result takes it back or knows better, or the result is the right side of an equation."""
    nearby = " ".join(re.split(_SENTENCE_END, re.sub(r"\s*\n\s*(?:\\\]|\$\$)?\s*", "\n", sequel))[:2])
    known = re.search(rf"(?<![0-9.]){re.escape(wrong.right)}(?![0-9]| ?[-+*×÷/])", sequel)
    tested = plain_digits(wrong.written) in map(plain_digits, re.findall(_EQUATION, before))
    denied = (
        re.match(r"[\s\\\[\]()$&]*(?:\+|plus\b)", sequel)
        or re.search(_DENIAL, nearby)
        or re.search(_REFUTATION, sequel)
    )
    return bool(known or tested or denied) or suspends_marks(sequel)


class Prompt:
    """The messages before a reply, but the model's own. They are searched only once a slip is suspected."""

    def __init__(self, text: str) -> None:
        self._text = text

    def excuses(self, left: Left, written: str) -> bool:
        """Whether the user may have called for this result. A number of their own may be quoted, or aimed at.

        So may its square, in a test for a right angle.
        """
        root = f"{float(plain_digits(written) or 0) ** 0.5:g}" if "+" in left.formula else ""
        if self._numbers is None or self._numbers & {plain_digits(written), root}:
            return True
        # Work on the single digits of longer numbers has carries.
        digits = re.fullmatch(r"([0-9]) ?[-+*] ?([0-9])", left.formula)
        pairs = permutations(sorted(self._numbers)[:50], 2) if digits else ()
        return any(digits and digits[1] in a and digits[2] in b and len(a + b) > 2 for a, b in pairs)

    @cached_property
    def _numbers(self) -> set[str] | None:
        """None if the user calls for false equalities, or sets a puzzle such as "1+4=5, 2+5=12, 8+11=?"."""
        text = without_feedback(self._text)
        sums = re.findall(_EQUALITY, re.sub("[x×]", "*", text))
        false = {left for left, right in sums if not abs(complex(evaluate(f"{left} - {right}") or 0)) < 1}
        puzzle = len(false) > 1 or (false and re.search(r"= ?\?", text))
        if puzzle or re.search(_CALLS_FOR_FALSE, text) or names_other_arithmetic(text):
            return None
        return set(map(plain_digits, re.findall(NUMERAL, text)))
