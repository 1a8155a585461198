"""Penalties in dist/engine.js, against the native sampler on the native engine's logits."""

from dataclasses import replace

import pytest

from tabthink.engine.port import PICKED, Adjustments, Draw, Penalties, Row, token_of
from tabthink.native.files import FolderFiles
from tabthink.native.forward import Run, open_forward
from tabthink.native.sampler import sample
from tests.support.device import imitate
from tests.support.engine import compiled, drive, run_on_lavapipe
from tools.models.tiny import FIXTURES, IDS

#: Its vocabulary is no multiple of 4, so its rows of logits are padded.
MODEL = FIXTURES / "llama/model.safetensors"
#: The prompt is longer than one workgroup takes. Its last 120 tokens count as the reply.
PROMPT, REPLY_START, CONTEXT = IDS * 2, 160, 320
#: The repetition, presence and frequency penalties of each slot.
SETTINGS = {2: (1.0, 1.5, 0.0), 0: None, 15: (3.0, 0.0, 0.0), 7: (1.2, -0.5, 0.9)}


def script(slots, steps, *, keeps_history):
    """Requests for replies side by side, which are rewound half-way; and the tokens that they must get."""
    program = compiled(MODEL, "cpu", context=CONTEXT)
    forward = open_forward(FolderFiles(MODEL.parent), program.graph, program.plan)
    requests, expected, changed = [{"op": "grow", "pages": 4 + len(slots)}], [], set()
    for index, slot in enumerate(slots):
        shared = {"source": slots[0], "length": len(PROMPT) - 1 if index else 0}
        requests.append({"op": "arrange", "slot": slot, "pages": [0, 1, 2, 3, 4 + index], **shared})
        for start in range(0, len(PROMPT) - 1, 93):
            forward([Run(slot, PROMPT[start : start + 93], start)])
            if not index:
                ids = PROMPT[start : start + 93]
                requests.append({"op": "prefill", "slot": slot, "ids": ids, "position": start})
    held = {slot: PROMPT.copy() for slot in slots}
    for step in range(steps):
        rows = []
        for slot, tokens in held.items():
            if is_rewound := step == steps // 2:
                tokens[-2:] = [9]
            logits = forward([Run(slot, tokens[-1:], len(tokens) - 1)])[0, 0]
            # One step asks for log-probabilities, which takes all of its rows to the CPU.
            draw = Draw(adjustments=Adjustments(alternatives=0) if step == 1 and slot == slots[0] else None)
            if SETTINGS[slot]:
                draw.penalties = Penalties(*SETTINGS[slot], REPLY_START, tokens.copy())
            expected.append(token_of(sample(logits, draw)))
            changed |= {slot} if expected[-1] != logits.argmax() else set()
            fed = PICKED if keeps_history and step and not is_rewound else tokens[-1]
            if draw.penalties and keeps_history and step:
                draw.penalties = replace(draw.penalties, tokens=[fed])
            rows.append(Row(slot, len(tokens) - 1, fed, draw))
            tokens.append(expected[-1])
        requests += [{"op": "step", "rows": each} for each in ([rows] if keeps_history else zip(rows))]
    assert changed == {slot for slot in slots if SETTINGS[slot]}
    return requests, expected


def tokens_in(answers):
    picks = [pick for answer in answers if type(answer) is list for pick in answer]
    return [pick if type(pick) is int else pick["tokens"][0] for pick in picks]


def compiling(rows):
    return [{"op": "compile", "kind": "step", "rows": rows}]


def test_in_our_kernels():
    requests, expected = script([*SETTINGS], 16, keeps_history=True)
    program = compiled(MODEL, "webgpu", context=CONTEXT, kernels=True)
    assert tokens_in(run_on_lavapipe(MODEL.parent, program, compiling(4) + requests)) == expected


@pytest.mark.parametrize("device", ["wasm", "webgpu"])
def test_on_the_cpu_and_on_a_gpu_that_refuses_the_shader(page, site, device):
    on_gpu = device == "webgpu"
    requests, expected = script([7] if on_gpu else [*SETTINGS], 8, keeps_history=on_gpu)
    imitate(page, site, broken="penalties")
    requests = compiling(1) * on_gpu + requests
    assert tokens_in(drive(page, site, MODEL, device, requests, context=CONTEXT, kernels=on_gpu)) == expected
