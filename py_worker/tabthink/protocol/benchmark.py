"""Measuring the loaded model on this device."""

from dataclasses import dataclass

from tabthink.protocol.message import Command, Event


@dataclass(slots=True)
class Benchmark(Command):
    """Waits its turn like a reply, and is answered by `measuring` for each step, then `measured`."""

    type = "benchmark"


@dataclass(slots=True)
class StopBenchmark(Command):
    """`measured` follows, with the figures so far."""

    type = "stop_benchmark"


@dataclass(slots=True)
class Figure:
    name: str
    value: float
    unit: str


@dataclass(slots=True)
class Measuring(Event):
    status = "measuring"
    figures: list[Figure]
    #: The share of the benchmark's steps that is done, from 0 to 1.
    progress: float = 0.0


@dataclass(slots=True)
class Measured(Event):
    status = "measured"
    figures: list[Figure]
    #: Whether the fast and the plain path agree, in words.
    agreement: str


@dataclass(slots=True)
class ReadMemory(Command):
    """Answered by `memory`, after a garbage collection."""

    type = "read_memory"


@dataclass(slots=True)
class Memory(Event):
    status = "memory"
    #: The size of Python's WebAssembly memory, which never shrinks; and the containers alive in it.
    heap_bytes: int
    python_objects: int
    #: JavaScript objects that Python holds.
    js_references: int
