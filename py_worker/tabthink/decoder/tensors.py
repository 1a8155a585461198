"""What every reader gives a family: a config, and tensors by name. Both use transformers' names."""

from dataclasses import dataclass, field, replace
from typing import Any

from tabthink.decoder.operations import Linear, Norm, Operation, Scaling
from tabthink.decoder.weights import FLOATS, Matrix, Weight, form_of


@dataclass(slots=True)
class Tensors:
    """Names have no `model.` ahead of them, as in `layers.0.mlp.up_proj.weight`. A missing one is a KeyError."""

    config: dict[str, Any]
    #: A reader gives a Matrix where one is stored as several tensors.
    named: dict[str, Weight | Matrix]
    #: llama.cpp's converter wrote them. It changes some tensors, and each family knows which of its own.
    from_gguf: bool = False
    #: Added to the weights of every norm.
    norm_offset: float = 0
    prefix: str = ""
    #: The names that a family has asked for.
    used: set[str] = field(default_factory=set)

    def within(self, name: str) -> "Tensors":
        """The same tensors, by their names within a module such as `layers.0`."""
        return replace(self, prefix=f"{self.prefix}{name}.")

    def has(self, module: str) -> bool:
        return f"{self.prefix}{module}.weight" in self.named

    def ignore(self, module: str) -> None:
        """Says that the module's tensors, if the file has them, play no part."""
        self.used.update(name for name in self.named if name.startswith(f"{self.prefix}{module}."))

    def floats(self, name: str, plus: float = 0) -> Weight:
        """A small tensor, as float32."""
        weight = self._take(name)
        if not isinstance(weight, Weight) or weight.type not in FLOATS:
            raise ValueError(f"`{self.prefix}{name}` is quantised, which only a matrix may be")
        return weight.widened(plus)

    def bias(self, module: str) -> Weight | None:
        return self.floats(f"{module}.bias") if f"{self.prefix}{module}.bias" in self.named else None

    def matrix(self, module: str) -> Matrix:
        weight = self._take(f"{module}.weight")
        if isinstance(weight, Matrix):
            return weight
        outputs, inputs = weight.shape
        if (bias := self.bias(module)) and bias.shape != (outputs,):
            raise ValueError(f"`{self.prefix}{module}` has a bias of the wrong size")
        return Matrix(inputs, weight, form_of(weight.type), bias=bias)

    def scaling(self, module: str) -> Scaling:
        return Scaling(self.config["rms_norm_eps"], self.floats(f"{module}.weight", self.norm_offset))

    def linear(self, module: str, source: Operation) -> Linear:
        return Linear(source, self.matrix(module))

    def norm(self, module: str, source: Operation) -> Norm:
        return Norm(source, self.scaling(module))

    def _take(self, name: str) -> Weight | Matrix:
        self.used.add(self.prefix + name)
        return self.named[self.prefix + name]
