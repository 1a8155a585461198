"""From a model's files to the graph that an engine runs."""

from tabthink.engine.plan import Plan
from tabthink.files import Files
from tabthink.graph.fast import fast_graph
from tabthink.graph.flow import NotUnderstood
from tabthink.graph.mask import generalise_mask
from tabthink.graph.plain import plain_graph
from tabthink.graph.recognise import recognise
from tabthink.graph.scan import scan
from tabthink.graph.signature import configured_head_size, signature
from tabthink.graph.unfuse import unfuse_head_norms


async def rewrite(
    files: Files,
    path: str,
    *,
    context: int,
    widen: bool = False,
    max_buffer: int | None = None,
    plain: bool = False,
    kernels: bool = False,
    memory: int = 0,
) -> tuple[bytes, Plan, str]:
    """The graph, its plan, and what was not understood if that made the path plain.

    With `kernels`, a decoder that suits them also gets a decode step in our own WebGPU kernels. With
    `memory`, its matrices are converted for the browser's CPU, as far as so many bytes allow.
    """
    outline = await scan(files, path)
    head_size = await configured_head_size(files)
    found, problem = signature(outline.model, head_size), ""
    if not plain:
        try:
            decoder = recognise(outline, found)
            return *fast_graph(
                decoder, context=context, widen=widen, max_buffer=max_buffer, kernels=kernels, memory=memory
            ), ""
        except NotUnderstood as error:
            problem = str(error)
        except Exception as error:
            # A graph odd enough to trip the recogniser is not understood either, and may well run as it is.
            problem = f"reading it raised {error!r}"
    generalise_mask(outline, found)
    unfuse_head_norms(outline.model.graph)
    return *plain_graph(outline, context=context, widen=widen, head_size=head_size), problem
