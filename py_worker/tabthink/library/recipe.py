"""How a safetensors file is quantised on its way to the disk. formats/safetensors.py reads the result.

web/worker/quantise.ts follows a recipe in the browser, and native/quantise.py natively.
"""

from dataclasses import dataclass


@dataclass(slots=True)
class Step:
    """One tensor: its bytes in the published file, its type there, and the type that it is kept as."""

    offset: int
    length: int
    type: str
    into: str


@dataclass(slots=True)
class Recipe:
    """The stored file is the header's length in 8 bytes, the header, and what each step gives."""

    #: JSON, in ASCII.
    header: str
    #: In the order of the published file. Bytes that no step covers are dropped.
    steps: list[Step]
    #: Of the stored file.
    size: int

    @property
    def start(self) -> bytes:
        return len(self.header).to_bytes(8, "little") + self.header.encode()
