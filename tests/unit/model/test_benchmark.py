import numpy as np
import pytest

from tabthink.handlers.benchmark import Benchmarks
from tabthink.native import forward
from tabthink.worker import Worker
from tests.support.replies import ask, open_native
from tests.support.scripted import TINY


async def measure(models):
    async def profile():
        return []

    events = []
    worker = Worker(events.append)
    Benchmarks(worker, profile)
    worker.active.replace(model := await open_native(models / TINY))
    worker.receive({"type": "benchmark"})
    await worker.settle()
    assert (await ask(model, "hi", max_new_tokens=2)).end.tokens == 2
    assert model.status.path == "fast"
    progress = [event.progress for event in events if event.status == "measuring"]
    assert progress == pytest.approx([step / 6 for step in range(6)])
    return events[-1]


async def test_figures_come_for_the_lengths_that_fit(models):
    measured = await measure(models)
    assert [figure.name for figure in measured.figures if figure.unit == "tokens/s"] == [
        "Decode after 32 tokens",
        "8 replies together",
    ]
    assert all(figure.value > 0 for figure in measured.figures)
    assert "agree on all 32" in measured.agreement


@pytest.mark.parametrize(
    ("gap", "said"), [(0.02, "near-tie at token 1 (logits 0.020"), (2, "DISAGREE at token 1")]
)
async def test_a_near_tie_is_told_from_a_disagreement(models, monkeypatch, gap, said):
    real = forward.PlainForward.__call__

    def overtaken(*arguments):
        logits = real(*arguments).copy()
        logits[0, 0, np.argmin(logits)] = logits.max() + gap
        return logits

    monkeypatch.setattr(forward.PlainForward, "__call__", overtaken)
    assert said in (await measure(models)).agreement
