"""The model-labelled corpus. Run with -s to see the figures in docs/checking.md."""

from pathlib import Path

import pytest

from tabthink.check.answers import check_answer
from tabthink.check.gate import refusal
from tabthink.check.question import read_question


@pytest.mark.parametrize(("name", "share"), [("corpus.txt", 0.85), ("awkward.txt", 0.6)])
def test_no_verdict_is_wrong_and_most_pairs_get_one(name, share):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    pairs = [line.replace("⏎", "\n").split(" :: ") for line in lines if line and not line.startswith("#")]
    wrong, missed, kinds, given = [], [], set(), 0
    for label, question, reply in pairs:
        verdict = check_answer(question, reply)
        assert refusal(question, reply) in (None, verdict)
        if verdict.verdict != "unchecked":
            given += 1
            assert verdict.params or verdict.code == "identity", verdict
            kinds.add((read_question(question).kind, verdict.verdict))
            if verdict.verdict != label.rstrip("?"):
                wrong.append((question, reply, verdict))
        elif label != "unchecked" and not label.endswith("?"):
            missed.append((question, reply, verdict))
    decidable = sum(label != "unchecked" for label, *_ in pairs)
    print(f"{name}: {len(pairs)} pairs, {decidable} with a true verdict, {given} given, {len(wrong)} wrong")
    assert wrong == []
    assert missed == []
    assert len(pairs) >= 200
    assert given >= share * decidable
    if name == "awkward.txt":
        return
    for kind in ("ask", "simplify", "factor", "expand", "solve", "derivative", "integral", "limit"):
        assert {(kind, "confirmed"), (kind, "contradicted")} <= kinds
