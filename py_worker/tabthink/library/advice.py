"""The catalog as it stands for one device: what each model would take there, and which to recommend."""

from tabthink.backends.target import Target
from tabthink.library.catalog import CATALOG, R1, SMALL_QWEN3, SMOLLM2, Entry
from tabthink.library.device import SMALL, dtypes_for, spare_memory, target_of
from tabthink.protocol.loading import CatalogModel, Checked


def catalog_for(browser: Checked) -> list[CatalogModel]:
    return [_listed(entry, browser) for entry in CATALOG]


def recommend(browser: Checked) -> str:
    """The default model where it suits; else the largest of the small ones that does; else the smallest."""
    for entry in (R1, SMALL_QWEN3) if browser.webgpu else ():
        listed = _listed(entry, browser)
        # A phone may be on a metered connection, and has little storage.
        if listed.fits and (listed.small or not browser.phone):
            return entry.model
    return SMOLLM2.model


def _listed(entry: Entry, browser: Checked) -> CatalogModel:
    target = target_of(browser, "webgpu" if browser.webgpu else "wasm")
    size = next(entry.sizes[dtype] for dtype in dtypes_for(target) if dtype in entry.sizes)
    memory = _memory(entry, target)
    return CatalogModel(
        entry.model,
        entry.title,
        entry.licence,
        size,
        entry.thinks,
        size <= SMALL,
        entry.tested,
        good_for=entry.good_for,
        memory=memory,
        fits=memory <= spare_memory(browser),
        fast=entry.fast,
    )


def _memory(entry: Entry, target: Target) -> int:
    """The weights, and the cache of one full context."""
    counts, width = entry.counts, 2 if target.kernels else 4
    weights = entry.sizes["q4f16"] + counts.embedding * (width - 2)
    if entry.fast:
        weights = max(weights, min(target.memory, counts.weights + 4 * counts.embedding))
    return weights + counts.cache * width * target.least_context
