"""A request as the body of a chat completion."""

from collections.abc import Sequence
from itertools import groupby

from tabthink.errors import TabthinkError
from tabthink.remote.seam import last_words
from tabthink.reply.request import Message, Prefix, Request

_GO_ON = (
    "Your last message was cut off. Continue it, with no preface. Start by repeating exactly its last words, "
    "which were:\n\n"
)
_CONCLUDE = "Stop thinking, and give your final answer now."


def body_of(request: Request, begun: Prefix, *, model: str, ours: bool, conclude: bool) -> dict[str, object]:
    """Asks for what follows `begun`; with `conclude`, for the answer alone.

    A server that is `ours` goes on from the very word. Any other can only be asked to, in a further message.
    """
    options = request.options
    if name := _not_passed_on(request):
        advice = "Ask the server itself, or load a model in this tab."
        raise TabthinkError("bad_option", f"`{name}` is not passed on to a server.", advice)
    messages = _alternating(request.messages)
    body: dict[str, object] = {
        "model": model,
        "messages": messages,
        "stream": True,
        "stream_options": {"include_usage": True},
        "temperature": options.temperature,
        "top_p": options.top_p,
        "top_k": options.top_k,
        "seed": options.seed,
        "min_p": options.min_p,
        "presence_penalty": options.presence_penalty,
        "frequency_penalty": options.frequency_penalty,
        "repetition_penalty": options.repetition_penalty,
        "logit_bias": options.logit_bias,
        "max_tokens": options.max_new_tokens,
    }
    resumes = bool(begun.reasoning or begun.answer)
    if ours:
        body |= {
            "thinking_budget": 0 if conclude else None,
            "rescue": options.rescue,
            "truncation": "auto" if request.trim else None,
            "continue_final_message": resumes or None,
        }
        if resumes:
            messages.append(
                {"role": "assistant", "content": begun.answer, "reasoning_content": begun.reasoning}
            )
    elif resumes:
        said = begun.answer or begun.reasoning
        messages.append({"role": "assistant", "content": said})
        messages.append({"role": "user", "content": _CONCLUDE if conclude else _GO_ON + last_words(said)})
    return {name: value for name, value in body.items() if value is not None}


def _alternating(messages: Sequence[Message]) -> list[dict[str, str]]:
    """Joins neighbours of one role, as after a reply that has no text. Many servers refuse them apart."""
    return [
        {"role": role, "content": "\n\n".join(message.content for message in run)}
        for role, run in groupby(messages, lambda message: message.role)
    ]


def _not_passed_on(request: Request) -> str | None:
    asked = {
        "tools": request.tools or any(message.calls for message in request.messages),
        "response_format": request.constraint,
        "logprobs": request.options.logprobs is not None,
    }
    return next((name for name, value in asked.items() if value), None)
