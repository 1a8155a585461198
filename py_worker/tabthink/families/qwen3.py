"""Qwen3: Qwen2's layer, with a norm on each head of the queries and keys."""

from functools import partial

from tabthink.families import qwen2
from tabthink.families.family import Family
from tabthink.families.llama import DEFAULTS

FAMILY = Family("Qwen3", ("qwen3",), ("qwen3",), partial(qwen2.build, norms=("q_norm", "k_norm")), DEFAULTS)
