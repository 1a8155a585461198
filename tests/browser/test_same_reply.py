"""On the browser's CPU, a reply does not depend on how its tokens fall into passes, which timing decides."""

from itertools import pairwise

from tabthink.engine.port import Draw, Row
from tests.support.engine import drive

IDS = [(i * i * 31 + 7 * i) % 40_000 + 100 for i in range(76)]


def test_logits_are_the_same_bit_for_bit_in_any_chunks_and_among_guesses(page, site, models):
    def way(ends, rows):
        """Chunks up to each of `ends`, and then the rest in steps of so many rows."""
        chunks = [
            {"op": "prefill", "slot": 0, "ids": IDS[a:b], "position": a} for a, b in pairwise([0, *ends])
        ]
        fed = [Row(0, at, IDS[at], Draw()) for at in range(ends[-1], len(IDS))]
        steps = [fed[start : min(start + rows, len(fed) - 1)] for start in range(0, len(fed) - 1, rows)]
        return [*chunks, *({"op": "step", "rows": each} for each in [*steps, fed[-1:]]), {"op": "logits"}]

    requests = [*way([75], 1), *way([16, 17, 50, 71], 1), *way([33, 58], 7)]
    path = models / "local/smollm2-135m/onnx/model_q4.onnx"
    answers = drive(page, site, path, "wasm", requests, memory=2 << 30)
    whole, *others = (
        answer for request, answer in zip(requests, answers, strict=True) if request["op"] == "logits"
    )
    assert len(set(whole)) > 1000
    assert [sum(a != b for a, b in zip(whole, other, strict=True)) for other in others] == [0, 0]
