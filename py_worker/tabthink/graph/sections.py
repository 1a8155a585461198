"""Cuts the fast graph into a section for each layer, so that a pass can be given up between two of them.

Its weights are fed, so layers of the same form become the very same graph, which the runtime opens only once.
"""

from collections.abc import Sequence
from itertools import pairwise

from tabthink.engine.plan import Section, Sections
from tabthink.graph.builder import Builder, Unsuited
from tabthink.graph.schema import Proto


def cut(whole: Builder, ends: Sequence[tuple[int, dict[str, int]]]) -> tuple[bytes, Sections]:
    """The distinct graphs, end to end, and the sections that run them.

    Each of `ends` is the count of nodes up to a cut, and the values that cross it, with their widths.
    """
    cutter, graphs = _Cutter(whole), dict[bytes, int]()
    nodes, order, carried = whole.model.graph.node, list[Section](), dict[str, int]()
    for index, ((start, entering), (end, leaving)) in enumerate(pairwise([(0, {}), *ends, (len(nodes), {})])):
        graph, inputs, outputs = cutter.section(nodes[start:end], entering, leaving)
        # Two sets of buffers take turns, since a pass cannot write to one that it reads.
        buffers = {
            name: f"carried.{turn % 2}.{place}.{width}"
            for turn, crossing in enumerate((entering, leaving), index)
            for place, (name, width) in enumerate(crossing.items())
        }
        carried |= {buffers[name]: width for name, width in leaving.items()}
        named = ([buffers.get(name, name) for name in names] for names in (inputs, outputs))
        order.append(Section(graphs.setdefault(graph, len(graphs)), *named))
    return b"".join(graphs), Sections([*map(len, graphs)], order, carried)


class _Cutter:
    def __init__(self, whole: Builder) -> None:
        graph, self._precision = whole.model.graph, whole.precision
        self._inputs, self._outputs, self._constants = (
            {each.name: each for each in listed} for listed in (graph.input, graph.output, graph.initializer)
        )

    def section(
        self, nodes: Sequence[Proto], entering: dict[str, int], leaving: dict[str, int]
    ) -> tuple[bytes, list[str], list[str]]:
        """The nodes as a graph whose values are numbered afresh; and the old names of its inputs and outputs."""
        build = Builder(self._precision, fed=True)
        graph, names, inputs, outputs = build.model.graph, {"": ""}, list[str](), list[str]()

        def copy(original: Proto, into: Proto) -> None:
            into.append(original)
            into[-1].name = names[original.name]

        def read(name: str) -> str:
            if name not in names:
                names[name] = f"v{len(names)}"
                if name in self._constants:
                    copy(self._constants[name], graph.initializer)
                    return names[name]
                if name in self._inputs:
                    copy(self._inputs[name], graph.input)
                elif name in entering:
                    build.input(names[name], self._precision, ["batch", "tokens", entering[name]])
                else:
                    raise Unsuited
                inputs.append(name)
            return names[name]

        def write(name: str) -> str:
            names.setdefault(name, f"v{len(names)}")
            if name in self._outputs:
                copy(self._outputs[name], graph.output)
                outputs.append(name)
            elif name in leaving:
                build.output(names[name], ["batch", "tokens", leaving[name]])
                outputs.append(name)
            return names[name]

        for node in nodes:
            sources, results = [*map(read, node.input)], [*map(write, node.output)]
            graph.node.add(
                op_type=node.op_type,
                domain=node.domain,
                name=results[0],
                input=sources,
                output=results,
                attribute=node.attribute,
            )
        return build.model.SerializeToString(), inputs, outputs
