"""A choice of model, checked and completed."""

from dataclasses import dataclass, replace

from tabthink.backends.target import Target
from tabthink.library.address import Address, address_of, file_path, hub_url
from tabthink.library.device import choose_device, onnx_order, room_of, target_of
from tabthink.library.footprint import Room
from tabthink.library.manifest import FOLDER
from tabthink.library.variants import Ask
from tabthink.model.setup import check_context
from tabthink.protocol.loading import (
    BrowserDevice,
    Checked,
    Choice,
)


@dataclass(slots=True)
class Wanted:
    """A choice with its blanks filled in for this browser."""

    choice: Choice
    browser: Checked
    model: str
    hub: str
    device: BrowserDevice
    ask: Ask
    room: Room

    @property
    def target(self) -> Target:
        return self.room.target


def wanted_by(choice: Choice, browser: Checked, site: str) -> Wanted:
    check_context(choice.context)
    hub = FOLDER if choice.files is not None else hub_url(choice.hub, site)
    if hub == FOLDER:
        address = Address((choice.model or "Model")[: 100 if choice.files else None])
    else:
        address = address_of(choice.model)
    device = choose_device(browser, choice.device)
    target = replace(target_of(browser, device), context=choice.context or 0, plain=choice.path == "plain")
    file = file_path(choice.file) if choice.file else address.file
    ask = Ask(onnx_order(target), choice.dtype, address.type, file)
    return Wanted(choice, browser, address.model, hub, device, ask, room_of(browser, choice.device, target))
