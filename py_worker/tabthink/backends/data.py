"""The weights that a plan names."""

from tabthink.decoder.weights import Matrix, Weight, joined
from tabthink.engine.plan import Conversion, Into, Span


class Data:
    """Gives each distinct list of spans one key, so that a tied head and its embedding are loaded once."""

    def __init__(self) -> None:
        self.spans: dict[str, list[Span]] = {}
        self.conversions: dict[str, Conversion] = {}
        self._keys: dict[str, str] = {}

    def key(self, *weights: Weight | None, owner: str = "") -> str:
        """Of the weights joined end to end; "" if there are none. An `owner` shares its keys with nobody else."""
        spans = joined(span for weight in weights if weight for span in weight.spans)
        if not spans:
            return ""
        key = self._keys.setdefault(owner + repr(spans), f"w{len(self._keys)}")
        self.spans[key] = spans
        return key

    def converted(self, matrix: Matrix, into: Into, mixed: int = 1) -> str:
        """The name of the matrix after a conversion. Its floats, if it has any, reach that as float32."""
        weights = matrix.values, matrix.scales, matrix.zero_points
        values, scales, zeros = (self.key(each and each.widened(), owner=into) for each in weights)
        name = f"{values}.{into}"
        sizes = matrix.inputs, matrix.outputs
        self.conversions[name] = Conversion(name, into, matrix.form, *sizes, values, scales, zeros, mixed)
        return name
