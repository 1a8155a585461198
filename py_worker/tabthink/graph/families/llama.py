"""Llama, SmolLM2 and Mistral. Qwen2 is the same layer with biases, which any Linear may have."""

from tabthink.graph.operations import Add, Attend, Gated, Linear, Norm, Operation


def layer(stream: Operation) -> Operation:
    normed = Norm(stream)
    attended = Attend(query=Linear(normed), key=Linear(normed), value=Linear(normed))
    stream = Add(stream, Linear(attended))
    normed = Norm(stream)
    return Add(stream, Linear(Gated(gate=Linear(normed), up=Linear(normed))))
