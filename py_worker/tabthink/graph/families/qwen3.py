"""Qwen3: Llama's layer, with a norm on each head of the queries and keys."""

from tabthink.graph.operations import Add, Attend, Gated, HeadNorm, Linear, Norm, Operation


def layer(stream: Operation) -> Operation:
    normed = Norm(stream)
    attended = Attend(query=HeadNorm(Linear(normed)), key=HeadNorm(Linear(normed)), value=Linear(normed))
    stream = Add(stream, Linear(attended))
    normed = Norm(stream)
    return Add(stream, Linear(Gated(gate=Linear(normed), up=Linear(normed))))
