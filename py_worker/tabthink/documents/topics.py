"""The words of a question that say what it is about."""

import re

from tabthink.documents.terms import folded, words_of

#: Words that any question may have, without accents. A match on these alone is no match.
_COMMON = frozenset(
    """
    a about above after again all also am an and another any anything are as at be because been before being below
    between both but by can could d did do does doing done each else ever every for from get give go got had has
    have having he her here hers him his how i if in into is it its just know let like list ll m many may me might
    more most much must my need no nor not now of off ok okay on once one only or other others our out over please
    re s said same say says shall she should show so some something such t tell than thank thanks that the their
    them then there these they this those to too two under up us using ve very want was we were what when where
    which while who whom whose why will with would yes you your
    according attached compare describe detail details doc docs document documents docx elaborate explain file files
    find mention mentioned mentions overview pdf pdfs summarise summarize summary
    aus bei das dem den der des diese dieser dieses ein eine einem einen einer es fur gibt hat ich im ist kann man
    mit nicht oder sich sie sind und viel von wann warum welche welcher wer wie wird wo zu zum zur
    au aux avec ce cette combien dans de du elle en est et il je la le les ou par pas pour quand que quel quelle
    qui sont sur un une al como con cual cuando cuanto del donde el las lo los para por quien se su una y
    """.split()  # noqa: SIM905
)
#: The same for Chinese, which has no spaces to split at.
_COMMON_CHINESE = re.compile(
    "为什么|是什么|什么|怎么样|怎么|怎样|如何|多少|哪些|哪个|哪里|是否|请问|告诉我|一下|这个|这份|那个|文件|文档|然后|[的了吗呢吧是]"
)
#: What people call a file of theirs.
KINDS = frozenset(
    """
    agreement application article contract cv doc document file form invoice lease letter paper pdf policy proposal
    quote receipt report resume statement version
    """.split()  # noqa: SIM905
)


def is_common(word: str) -> bool:
    """`word` is folded."""
    return word in _COMMON or bool(_COMMON_CHINESE.search(word))


def topics_of(question: str) -> list[str]:
    words = words_of(_COMMON_CHINESE.sub(" ", question))
    # "US" and "IT" are no pronouns, unless the whole question is in capitals.
    acronyms = not question.isupper()
    return [
        word for word in words if folded(word) not in _COMMON or (acronyms and word.isupper() and word[1:])
    ]
