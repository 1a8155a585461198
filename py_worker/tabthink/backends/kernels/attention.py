"""Launches of attention, over pages or over a window's ring."""

import math

from tabthink.backends.kernels.launches import (
    UNREAD,
    Finish,
    Launches,
    Parameters,
    View,
    literals,
    require_multiple,
)
from tabthink.decoder.operations import Attend, KeyValues
from tabthink.engine.plan import Kernel, Layout
from tabthink.engine.port import MAX_WINDOW_CHUNK, PAGE

#: The most workgroups that share one query's positions in a step.
_MOST_SPLITS = 128
#: A step's workgroup takes its query heads in turn. So with few spans, it takes one or two, as long as that makes no
#: more workgroups than this. With more spans, it takes all that it can, since each group reads every span anew.
_FEW_WORKGROUPS = 384
_MOST_GROUPED = 7
#: With no more heads than this, a workgroup for each page of each head would leave most of a large GPU idle.
_FEW_HEADS = 8


class AttentionLaunches:
    def __init__(self, launches: Launches, caches: list[KeyValues], context: int, *, half: bool) -> None:
        """With `half`, the caches are in float16."""
        self._launches, self._caches, self._context, self._half = launches, caches, context, half
        self._written: set[KeyValues] = set()

    def attend(self, attention: Attend, views: list[View], finish: Finish | None) -> None:
        """`views` are the queries, the keys and the values. With no `finish`, a chunk only fills the cache."""
        launches, cache, stores = self._launches, attention.cache, attention.cache not in self._written
        require_multiple(cache.size, 16, "the size of a head")
        self._written.add(cache)
        shared, pool = self._cache(cache)
        shared |= literals(HEADS=attention.heads)
        constants, buffers = self._heads(attention, views if stores else views[:1] * 3)
        constants |= shared | literals(SCALE=float(attention.scale), STORES=stores)
        sources = ["parameters", "cache", "heads"]
        if launches.is_step:
            assert finish
            self._split_and_merge(
                attention,
                Kernel("attention", sources, "attend", constants, []),
                buffers | pool,
                shared,
                finish,
            )
            return
        prepared = launches.view(attention.width).buffer
        layout = Layout(1, math.ceil((attention.width + 2 * cache.width * stores) / 4 / 128))
        kernel = Kernel("rotation", [*sources, "prepare"], "prepare", constants, [layout])
        launches.add(kernel, buffers | pool | {"output": prepared})
        if finish:
            launches.add(_flash(attention, shared), pool | {"source": prepared}, finish)

    def _split_and_merge(
        self,
        attention: Attend,
        kernel: Kernel,
        buffers: dict[str, str],
        shared: dict[str, str],
        finish: Finish,
    ) -> None:
        launches, cache, size = self._launches, attention.cache, attention.cache.size
        # A workgroup holds 2,048 quads of keys at once: a page of short slices, or a part of a page of long ones.
        slice = math.gcd(size // 4, 128 if attention.heads <= _FEW_HEADS else 32)
        span = min(PAGE, 2048 // slice)
        splits = min(_MOST_SPLITS, math.ceil((cache.window or self._context) / span) + bool(cache.window))
        # A larger group would pass the 16 KB of workgroup memory that every device has.
        fitting = range(1, min(_MOST_GROUPED, 8192 // (4 * size + 544)) + 1)
        groups = [count for count in fitting if attention.heads // cache.heads % count == 0]
        small, large = 2 if 2 in groups and size <= 128 else 1, groups[-1]
        kernel.sources.append("attention")
        kernel.constants |= literals(SPLITS=splits, SPAN=span, SLICE=slice, SLICES=size // 4 // slice)
        kernel.layouts = [Layout(1, attention.heads // large, literals(GROUP=large))]
        if small < large and not launches.is_tiny:
            across = attention.heads // small
            kernel.layouts.insert(
                0, Layout(1, across, literals(GROUP=small), max(1, _FEW_WORKGROUPS // across))
            )
        kernel.down, kernel.span = splits, span
        scratch = launches.plan.step_scratch
        scratch["partials"] = max(scratch.get("partials", 0), 4 * attention.heads * splits * (size + 4))
        launches.add(kernel, buffers | {"partials": "partials"})
        constants, layouts = shared | literals(SPLITS=splits, SPAN=span), [Layout(1, attention.heads)]
        merge = Kernel("attention merge", ["cache", "merge"], "merge", constants, layouts, down=size // 16)
        launches.add(merge, {"rows": "rows", "partials": "partials"}, finish)

    def _cache(self, cache: KeyValues) -> tuple[dict[str, str], dict[str, str]]:
        """The constants and the buffers of cache.wgsl."""
        plan, name = self._launches.plan, f"cache {self._caches.index(cache)}"
        pages = math.ceil((cache.window + MAX_WINDOW_CHUNK if cache.window else self._context) / PAGE)
        page_bytes = 2 * PAGE * cache.width * (2 if self._half else 4)
        if cache.window:
            plan.states[name] = pages * page_bytes
        else:
            plan.pools[name] = page_bytes
        sizes = literals(
            KV_HEADS=cache.heads,
            SIZE=cache.size,
            PAGE=PAGE,
            PAGES=pages,
            WINDOW=cache.window,
            HALF=self._half,
        )
        return sizes, {"rows": "rows", "tables": "tables", "pool": name}

    def _heads(self, attention: Attend, views: list[View]) -> tuple[dict[str, str], dict[str, str]]:
        """The constants and the buffers of heads.wgsl."""
        cache, data, parameters = attention.cache, self._launches.data, Parameters()
        rotary, norms = cache.rotary, (attention.query_norm, cache.key_norm, cache.value_norm)
        require_multiple(rotary.width if rotary else 0, 8, "the rotated part of a head")
        constants = literals(
            **dict(zip(("QUERIES", "KEYS", "VALUES"), views, strict=True)),
            NORMED=tuple(norm is not None for norm in norms),
            NORMS_AT=tuple(parameters.add(norm.weight if norm else None) for norm in norms),
            EPSILONS=tuple(float(norm.epsilon if norm else 0) for norm in norms),
            NORM_TURNS=math.ceil(cache.size / 64),
            ROTATED=rotary.width // 4 if rotary else 0,
            INTERLEAVED=bool(rotary and rotary.interleaved),
            CONTEXT=self._context,
        )
        tables = [table.rows(0, self._context) for table in (rotary.cos, rotary.sin)] if rotary else []
        buffers = {name: view.buffer for name, view in zip(("queries", "keys", "values"), views, strict=True)}
        return constants, buffers | {
            "angles": data.key(*tables) or UNREAD,
            "parameters": data.key(*parameters.weights) or UNREAD,
        }


def _flash(attention: Attend, constants: dict[str, str]) -> Kernel:
    vectors = attention.cache.size // 4
    # A wider share of the output would not fit in a thread's registers.
    own = max(count for count in range(1, 65) if vectors % count == 0)
    stage = max(count for count in (4, 8, 16, 32, 64) if count * own <= 512)
    constants = constants | literals(OWN_VECTORS=own, COLUMNS=math.ceil(own / 16), STAGE=stage)
    layout = Layout(32, attention.heads, literals(DOWN=8, EACH=4, FOURS=1))
    return Kernel("attention", ["cache", "flash"], "flash", constants, [layout], down=vectors // own)
