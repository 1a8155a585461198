"""The catalog as it stands for one device: what each model would take there, and which to recommend."""

from tabthink.library.catalog import CATALOG, CLEARLY_STRONGER, R1, SMOLLM2, Entry
from tabthink.library.device import SMALL, onnx_order, room_of, target_of
from tabthink.library.variants import Ask
from tabthink.protocol.loading import BrowserDevice, CatalogModel, Checked


def catalog_for(browser: Checked) -> list[CatalogModel]:
    """The default model, and then the others from the strongest down."""
    return [_listed(entry, browser) for entry in sorted(CATALOG, key=lambda entry: entry is not R1)]


def recommend(browser: Checked) -> str:
    """The strongest model that fits. Without WebGPU, only the smallest is quick enough."""
    for entry in CATALOG if browser.webgpu else ():
        listed = _listed(entry, browser)
        # A phone may be on a metered connection, and has little storage.
        if listed.fits and (listed.small or not browser.phone):
            return entry.model
    return SMOLLM2.model


def _listed(entry: Entry, browser: Checked) -> CatalogModel:
    device: BrowserDevice = "webgpu" if browser.webgpu else "wasm"
    target = target_of(browser, device)
    room, variant = room_of(browser, device, target), Ask(onnx_order(target)).among(entry.sizes)[0]
    size, footprint = entry.sizes[variant], entry.footprint(variant)
    return CatalogModel(
        entry.model,
        entry.title,
        entry.licence,
        size,
        entry.thinks,
        size <= SMALL,
        entry.tested,
        good_for=entry.good_for,
        context=footprint.context(target),
        memory=footprint.memory(target),
        fits=room.fits(footprint),
        stronger=entry in CLEARLY_STRONGER,
    )
