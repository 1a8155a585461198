"""The first guess at how a question's files should be read. The reply shows it, and one click chooses another way."""

import re
from collections.abc import Sequence

from tabthink.documents.topics import KINDS, topics_of
from tabthink.protocol.documents import Document, Way

_FILE = f"(?:{'|'.join(sorted(KINDS))})s?"
_WHOLE = re.compile(
    r"\bsummari[sz]e\b|\btl;?dr\b|\bsum (?:it |this )?up\b|\b(?:main|key) (?:points|takeaways|ideas|findings)\b"
    # As a noun that is asked for, and not as in "What is summary judgment?" or "What does the summary for 2024 say?".
    r"|^(?!\W*(?:wh[aoeiy]\w*|how)\b(?! is the (?:summary|gist))).*\b(?:summary|overview|gist|synopsis|recap)\b"
    r"(?=\s*(?:$|[^\w\s-]|(?:of|for|in|on|with|and|please)\b))"
    rf"|\bwhat(?: is|'s|’s| are) (?:[^?,]{{0,60}}(?:\.\w+|\b{_FILE})|(?:this|these|it|they)(?: \w+)?)(?: all)? about\W*$"
    rf"|^\W*what(?: is|'s|’s) (?:in )?(?:this|it|the)(?: {_FILE})?\W*$"
    rf"|\b(?:explain|describe|review|analy[sz]e|go through) (?:this|these|the)(?: attached)? {_FILE}(?: to me)?\W*$"
    r"|\bread (?:all|everything|the (?:whole|entire))\b"
    r"|zusammenfass|\bfasse?\b.{0,80}\bzusammen\b|\bworum geht\b|\bresum(?:en|ir)\b|\brésume[rz]?\b|要約|요약"
    # In Chinese these are common verbs, so they count only as a request.
    r"|(?:^|[请請帮幫你，。]\S{0,6}?)(?:总结|總結|概括|概述)(?![了过])|(?:总结|總結|概括|概述|摘要)(?:一下|[吧。\s]*$)|[写寫给給成].{0,6}摘要"
    r"|(?:文件|文档|文章|报告|这|它).{0,4}(?:讲|说)(?:了|的是)?些?什么|主要内容",
    re.IGNORECASE,
)
#: A question of its own after a lead-in, as in "A quick overview: what is the budget?".
_THEN_ASKS = re.compile(
    r"[:,.;–—-]\s*((?:what|who|when|where|which|why|how|is|are|does|do|did)\b[^?]*\?)\s*$", re.IGNORECASE
)
_COMPARES = re.compile(
    r"\bcompar(?:e|ison)\b|\bdiffer(?:s|ent|ences?)?\b|\b(?:diff|redline)\b"
    r"|\bwhat(?:'s|’s| is| has| was)? (?:been )?(?:changed|new)\b"
    r"|\b(?:the|any|what|all|list) changes\b|\b(?:anything|clauses?|terms?) (?:has |have )?changed?\b|\bchanged? between\b"
    r"|vergleich|unterschied|geändert|diff[ée]renc|diferencia|比较|对比|区别|差异|不同|改了|改动|变化|修改了",
    re.IGNORECASE,
)
_OTHERS = re.compile(
    r"\b(?:others?|another|rest|both|all|which (?:one|of)|who else|any of)\b|其他|其它|别的|所有", re.I
)
_NUMBER = r"(?:\d+|two|three|four|five|six|seven|eight|nine|ten|twenty)"
_EVERY = (
    r"\b(?:(?:for|from|in|of|across|ask) )?(?:each|every|per|all"
    # "Which contracts" and "which contract has the highest" need every file. "Which contract" is a search.
    r"|which(?=.*\b(?:\w{3,}est|most|least)\b|(?: of| \w+s\b)))(?: one)?(?: of)?(?: (?:the|these|those|my|our))?"
    rf"(?: {_NUMBER})? (?:\w+ )??(?:{{}})s?(?:['’]s)?\b"
    r"|\b(?:for|from|in|of) each(?: one)?(?=\s*(?:$|[^\w\s]))"
    r"|\b(?:(?:for|from|in|of) )?(?:each|all|which) of (?:them|these)\b"
    r"|(?:每一?[个份篇家]|各个?|所有|哪些)(?:文件|文档|合同|协议|发票|报告|简历|供应商)中?的?"
)
_LEAD_IN = re.compile(
    r"^\W*(?:(?:please|can you|could you|give|get|tell|show|list|extract|find|pull out|me|make|create|build|a table"
    r"|with|of|the|its|their|what (?:is|are)|i need|i want)\b\W*|请|列出|提取|给出)*|\b(?:in|as) a table\b",
    re.IGNORECASE,
)
_ASKING = re.compile(
    r"(?:who|when|where|which|why|how|is|are|does|do|did|can|has|have|what)\b", re.IGNORECASE
)


def way_of(question: str, documents: Sequence[Document]) -> Way:
    """A file that is sent with no words asks for a summary."""
    if len(documents) == 2 and _COMPARES.search(question):
        return "compare"
    if len(documents) == 1:
        # "What is the handbook about?" is about handbook.pdf as a whole.
        for word in re.findall(r"[^\W\d_]{4,}", documents[0].name):
            question = re.sub(rf"(?<=the ){word}(?= about)", "file", question, flags=re.IGNORECASE)
    then = _THEN_ASKS.search(question)
    if not question.strip() or _WHOLE.search(then[1] if then else question):
        return "all"
    return "each" if len(documents) > 1 and asks_of_every_file(question, documents) else "search"


def asks_of_every_file(question: str, documents: Sequence[Document]) -> bool:
    return bool(_every(documents).search(question))


def asks_for_changes(question: str) -> bool:
    """Whether it asks how the files differ, and of no subject in particular."""
    stems = ("chang", "differ", "compar", "new", "old", "main", *KINDS)
    return bool(_COMPARES.search(question)) and all(
        it.lower().startswith(stems) for it in topics_of(question)
    )


def looks_beyond(question: str) -> bool:
    """Whether a follow-up is about more than the files of the question before."""
    return bool(_OTHERS.search(question) or _COMPARES.search(question))


def fields_of(question: str, documents: Sequence[Document]) -> list[str]:
    """The columns that a question asks for: the lines or the items of its list, or else the question itself."""
    lines = [line.strip() for line in question.splitlines() if line.strip()]
    fields = [item[1] for line in lines if (item := re.fullmatch(r"(?:[-*•]|\d+[.)])\s+(.+)", line))]
    if not fields and len(lines) > 1:
        fields = [line for line in lines if not line.endswith((":", "："))]
    if not fields:
        every = _every(documents)
        listed = re.split("[:：]", question, maxsplit=1)[-1].strip() or question
        if re.search(r"\bwhich\b|哪些", listed, re.IGNORECASE):
            # To find the highest of something, it is asked of each file.
            extreme = re.search(r"\bthe (?:\w{3,}est|most|least) ([^?]+)", listed, re.IGNORECASE)
            return [
                extreme[1].strip() if extreme else f"{listed.strip(' ?？')}: is this one of them, yes or no?"
            ]
        listed = _LEAD_IN.sub("", every.sub(" ", listed)).strip()
        items = re.split(r"(?<=[?？])\s*|,(?!\d)|[;，、；]|\band\b|以及|和", listed)
        fields = [_LEAD_IN.sub("", item).strip(" .。") for item in items]
        if _ASKING.match(listed):
            fields = re.split(
                r"(?<=[?？])\s*", every.sub("this file", question) if ":" not in question else listed
            )
        else:
            fields = [field.rstrip("?？ ") for field in fields]
    distinct = dict.fromkeys(" ".join(field.split()) for field in fields if field.strip())
    return list(distinct) or [question.strip() or "What is this file about?"]


def _every(documents: Sequence[Document]) -> re.Pattern[str]:
    """Matches "for each contract", where "contract" is a kind of file or a word in most of their names."""
    names = [set(re.findall("[a-z]{3,}", each.name.lower())) for each in documents]
    shared = {word for name in names[:3] for word in name if 2 * sum(word in it for it in names) > len(names)}
    return re.compile(_EVERY.replace("{}", "|".join(sorted({*KINDS, *shared, "supplier", "vendor"}))), re.I)
