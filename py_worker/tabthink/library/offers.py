"""A repository's forms of a model as the page shows them, each with what it would take on this device."""

from tabthink.library.footprint import Footprint, Room
from tabthink.library.selection import Listing, Selection
from tabthink.library.variants import Ask, Variant, files_of, variants_in
from tabthink.protocol.loading import Fit, OfferedFile

#: About the share of its size that a model of 16 bits keeps, by dtype.
_KEPT_SHARES = {"q8": 8.5 / 16, "q4": 5.6 / 16}


async def offered_files(files: Listing, chosen: Selection, ask: Ask, room: Room) -> list[OfferedFile]:
    """The chosen one's figures are from its headers. The others' are scaled from it by their files' sizes."""
    offered = []
    for variant in sorted(variants_in(files.paths, ask.file), key=Ask(ask.onnx_order).rank):
        is_chosen, is_kept = variant == chosen.variant, variant.format == "safetensors"
        paths = chosen.large if variant.weights == chosen.variant.weights else files_of(variant, files.paths)
        # Weights that are not quantised take several times the memory, and can still be asked for by `dtype`.
        if not all(map(files.has, paths)) or (
            is_kept and variant.dtype not in _KEPT_SHARES and not is_chosen
        ):
            continue
        await files.measure(paths)
        size = sum(map(files.size, paths))
        footprint = chosen.footprint if is_chosen else chosen.footprint.resized(_kept(variant, size, chosen))
        label, memory = (is_chosen and chosen.holds) or variant.dtype, footprint.least_memory(room.target)
        fit: Fit = _fit(footprint, room) if variant.may_run or is_chosen else "unsupported"
        offered.append(
            OfferedFile(variant.weights, variant.kept_as, variant.format, label, size, memory, fit, is_chosen)
        )
    return offered


def _kept(variant: Variant, size: int, chosen: Selection) -> int:
    if variant.format != "safetensors":
        return size
    share = _KEPT_SHARES[variant.dtype]
    if chosen.variant.format == "safetensors" and chosen.variant.dtype in _KEPT_SHARES:
        return int(chosen.footprint.stored * share / _KEPT_SHARES[chosen.variant.dtype])
    return int(size * share)


def _fit(footprint: Footprint, room: Room) -> Fit:
    return "fits" if room.fits(footprint) else "tight" if room.takes(footprint) else "too_large"
