"""Attention as ONNX nodes.

Natively, a cache in pages goes to GroupQueryAttention, which updates it in place and reads only what each entry of a
batch has written. Everything else is spelled out in ordinary nodes, over a cache whose length is a multiple of a
page. Then every sum runs in an order that depends on positions alone, and not on how tokens fall into passes. That
matters where activations are rounded to 8 bits: a difference in a float's last bit can tip a rounding, and grow.
"""

import math

from tabthink.backends.onnx.builder import Builder
from tabthink.decoder.operations import Attend, KeyValues, Scaling
from tabthink.decoder.weights import Weight
from tabthink.engine.plan import CacheTensor, Span
from tabthink.engine.port import PAGE
from tabthink.formats.onnx.schema import FLOAT, FLOAT16, INT64

#: The most tokens in a pass of a model with windows, whose caches need room for that many besides the window.
WINDOW_CHUNK = 64


def normalise(build: Builder, source: str, scaling: Scaling, size: int, width: int) -> str:
    """An RMS norm of each run of `size` values."""
    ones = Weight("F32", (size,), [Span("", 0, 4 * size, plus=1)])
    runs = source if size == width else build.reshape(source, 0, 0, -1, size)
    inputs = [runs, build.weight(scaling.weight or ones)]
    normed = build.node("SimplifiedLayerNormalization", inputs, epsilon=float(scaling.epsilon), axis=-1)
    return normed if size == width else build.reshape(normed, 0, 0, width)


class AttentionWriter:
    def __init__(self, build: Builder, context: int, *, fused: bool, half: bool) -> None:
        self._build, self._context, self._fused, self._half = build, context, fused, half
        #: The tensors of the caches that are in pages.
        self.cache: list[CacheTensor] = []
        #: For each cache: the new keys and values, and the tensors that hold the keys and the values.
        self._written: dict[KeyValues, tuple[list[str], list[CacheTensor]]] = {}

    def attend(self, attention: Attend, query: str, key: str, value: str) -> str:
        cache, is_first = attention.cache, attention.cache not in self._written
        query = self._prepared(query, attention.width, attention.query_norm, cache, rotated=True)
        if is_first:
            key = self._prepared(key, cache.width, cache.key_norm, cache, rotated=True)
            value = self._prepared(value, cache.width, cache.value_norm, cache, rotated=False)
            if self._half:
                key, value = (
                    self._build.node("Cast", [self._build.node("Cast", [each], to=FLOAT16)], to=FLOAT)
                    for each in (key, value)
                )
            self._written[cache] = [key, value], [self._tensor(cache), self._tensor(cache)]
        fresh, tensors = self._written[cache]
        if self._fused and not cache.window:
            # A later reader of the cache stores the same keys again, into a copy that is dropped.
            name = self._build.name()
            return self._build.node(
                "GroupQueryAttention",
                [query, *fresh, *(tensor.past for tensor in tensors), "end", "total"],
                [name, *(tensor.present if is_first else f"{name}.{tensor.present}" for tensor in tensors)],
                num_heads=attention.heads,
                kv_num_heads=cache.heads,
                scale=float(attention.scale),
            )
        for new, tensor in zip(fresh, tensors, strict=True) if is_first else ():
            by_head = self._build.reshape(new, 0, 0, cache.heads, cache.size)
            self._build.node("ScatterND", [tensor.past, self._places(cache), by_head], [tensor.present])
        return self._spelled_out(attention, query, *tensors)

    def _tensor(self, cache: KeyValues) -> CacheTensor:
        build = self._build
        if cache.window:
            state = build.state(cache.heads, _ring_length(cache), cache.size)
            return CacheTensor(state.past, state.present)
        name = f"{len(self.cache) // 2}.{('key', 'value')[len(self.cache) % 2]}"
        shape: list[int | str] = ["batch", cache.heads]
        past = build.input(f"past.{name}", FLOAT, [*shape, "length", cache.size])
        self.cache.append(CacheTensor(past, build.output(f"present.{name}", [*shape, "present", cache.size])))
        return self.cache[-1]

    def _prepared(
        self, heads: str, width: int, norm: Scaling | None, cache: KeyValues, *, rotated: bool
    ) -> str:
        build, rotary = self._build, cache.rotary
        if norm:
            heads = normalise(build, heads, norm, cache.size, width)
        if not (rotated and rotary):
            return heads
        return build.node(
            "RotaryEmbedding",
            [
                heads,
                "positions",
                *(build.weight(table.rows(0, self._context)) for table in (rotary.cos, rotary.sin)),
            ],
            interleaved=int(rotary.interleaved),
            num_heads=width // cache.size,
            rotary_embedding_dim=rotary.width,
        )

    def _places(self, cache: KeyValues) -> str:
        """[batch, tokens, heads, 3]: where each new head goes. A window's cache is a ring."""
        build = self._build

        def make() -> str:
            positions = build.reshape("positions", 0, 0, 1, 1)
            if cache.window:
                positions = build.node("Mod", [positions, build.scalar(_ring_length(cache), INT64)])
            entries = build.reshape(self._counting("positions", 0), -1, 1, 1, 1)
            heads = build.constant([1, 1, cache.heads, 1], range(cache.heads), INT64)
            shape = build.node("Shape", [build.node("Add", [positions, heads])])
            return build.node(
                "Concat",
                [build.node("Expand", [each, shape]) for each in (entries, heads, positions)],
                axis=3,
            )

        return build.once(("places", cache.window, cache.heads), make)

    def _mask(self, cache: KeyValues, past: str, group: int) -> str:
        """[batch, 1, group * tokens, length]: 0 where a query sees a key."""
        build = self._build

        def make() -> str:
            positions, places = build.reshape("positions", 0, 1, -1, 1), self._counting(past, 2)
            if cache.window:
                ages = build.node("Sub", [positions, places])
                ages = build.node("Mod", [ages, build.scalar(_ring_length(cache), INT64)])
                oldest = build.node("Min", [positions, build.scalar(cache.window - 1, INT64)])
                hidden = build.node("Greater", [ages, oldest])
            else:
                hidden = build.node("Greater", [places, positions])
            mask = build.node("Where", [hidden, build.scalar(-1e30), build.scalar(0)])
            return build.node("Concat", [mask] * group, axis=2)

        return build.once(("mask", cache.window, group), make)

    def _counting(self, value: str, axis: int) -> str:
        """0, 1, 2... for the length of one axis of `value`."""
        build = self._build
        length = build.node("Gather", [build.node("Shape", [value]), build.scalar(axis, INT64)])
        return build.node("Range", [build.scalar(0, INT64), length, build.scalar(1, INT64)])

    def _spelled_out(self, attention: Attend, query: str, keys: CacheTensor, values: CacheTensor) -> str:
        build, cache = self._build, attention.cache
        group = attention.heads // cache.heads
        query = build.node("Mul", [query, build.scalar(attention.scale)])
        query = build.node(
            "Transpose", [build.reshape(query, 0, 0, cache.heads, group, cache.size)], perm=[0, 2, 3, 1, 4]
        )
        # A product of a single row takes another routine, which adds in another order. So there are always two.
        rows = max(group, 2)
        query = query if group > 1 else build.node("Concat", [query, query], axis=2)
        scores = build.node(
            "FusedMatMul", [build.reshape(query, 0, 0, -1, cache.size), keys.present], transB=1
        )
        weights = build.node(
            "Softmax", [build.node("Add", [scores, self._mask(cache, keys.past, rows)])], axis=-1
        )
        attended = build.reshape(build.node("MatMul", [weights, values.present]), 0, 0, rows, -1, cache.size)
        attended = attended if group > 1 else build.slice(attended, 2, 0, 1)
        return build.reshape(build.node("Transpose", [attended], perm=[0, 3, 1, 2, 4]), 0, 0, -1)


def _ring_length(cache: KeyValues) -> int:
    return math.ceil((cache.window + WINDOW_CHUNK) / PAGE) * PAGE
