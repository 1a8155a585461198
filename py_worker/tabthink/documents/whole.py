"""A document as the model gets it when all of it fits."""

import re

from tabthink.protocol.documents import Document, Section


def profiles_of(document: Document) -> str:
    return "\n\n".join(
        f"{document.name}{f', sheet {section.sheet}' if section.sheet else ''}:\n{section.profile}"
        for section in document.sections
        if section.profile
    )


def whole_text(document: Document) -> str:
    """The profile of each table, and then the text."""
    labels = list(map(_label, document.sections))
    text = "\n\n".join(
        label * (label != before) + section.text.rstrip("\n")
        for section, label, before in zip(document.sections, labels, ["", *labels], strict=False)
    )
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n\n".join(filter(None, [profiles_of(document), f"{document.name}:\n{fence}\n{text}\n{fence}"]))


def _label(section: Section) -> str:
    if section.page:
        return f"[page {section.page}]\n"
    return f"[sheet {section.sheet}]\n" if section.sheet else ""
