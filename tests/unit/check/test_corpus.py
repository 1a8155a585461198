"""The model-labelled corpus. Run with -s to see the figures in docs/checking.md."""

from pathlib import Path

from tabthink.check.answers import check_answer
from tabthink.check.gate import refusal
from tabthink.check.question import read_question

LINES = Path(__file__).with_name("corpus.txt").read_text(encoding="utf-8").splitlines()
PAIRS = [line.replace("⏎", "\n").split(" :: ") for line in LINES if line and not line.startswith("#")]


def test_no_verdict_is_wrong_and_every_checkable_pair_gets_one():
    wrong, missed, kinds, given = [], [], set(), 0
    for label, question, reply in PAIRS:
        verdict = check_answer(question, reply)
        assert refusal(question, reply) in (None, verdict)
        if verdict.verdict != "unchecked":
            given += 1
            kinds.add((read_question(question).kind, verdict.verdict))
            if verdict.verdict != label.rstrip("?"):
                wrong.append((question, reply, verdict))
        elif label != "unchecked" and not label.endswith("?"):
            missed.append((question, reply, verdict))
    decidable = sum(label != "unchecked" for label, *_ in PAIRS)
    print(f"{len(PAIRS)} pairs, {decidable} with a true verdict, {given} given, {len(wrong)} wrong")
    assert wrong == []
    assert missed == []
    assert len(PAIRS) >= 200
    assert given >= 0.85 * decidable
    for kind in ("value", "simplify", "factor", "expand", "solve", "derivative", "integral", "limit"):
        assert {(kind, "confirmed"), (kind, "contradicted")} <= kinds
