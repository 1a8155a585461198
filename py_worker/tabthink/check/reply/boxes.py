"""Finds the \\boxed{} parts of a reply."""

import re

MAX_ANSWER = 1200
_MAX_BOXES = 40
_BOX = re.compile(r"\\boxed\s*\{")
_BRACE = re.compile(r"\\.|[{}]")


def split_at_boxes(reply: str) -> tuple[list[str], list[str]]:
    """The contents of the boxes, and the texts before, between and after them.

    A reply with a box that is not closed, or with very many boxes, counts as having none.
    """
    boxes: list[str] = []
    gaps, at = [], 0
    while opening := _BOX.search(reply, at):
        depth = 1
        for brace in _BRACE.finditer(reply, opening.end(), opening.end() + MAX_ANSWER):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if not depth:
                break
        if depth or len(boxes) > _MAX_BOXES:
            return [], [reply]
        gaps.append(reply[at : opening.start()])
        boxes.append(reply[opening.end() : brace.start()])
        at = brace.end()
    return boxes, [*gaps, reply[at:]]
