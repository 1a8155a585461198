"""What the model is shown of a chat."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tabthink.errors import TabthinkError
from tabthink.protocol.conversation import ChatMessage, ChatSettings, CodeRun
from tabthink.reply.request import Message, Prefix, Request

#: Far past any context. It spares the tokenizer a paste that would stall it.
MESSAGE_LIMIT = 500_000
#: Characters of a run's output, and of its error, that the model is shown.
RESULT_LIMIT = 1000
_ENDINGS = {
    "crashed": "Python broke down.",
    "stopped": "The code was stopped.",
    "timeout": "The code was stopped at the time limit.",
    "unstarted": "Python could not be started.",
}


def fenced(text: str, info: str = "") -> str:
    """`text` as a Markdown code block that nothing in it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return "\n".join([fence + info, text.rstrip("\n"), fence])


def result_of(run: CodeRun) -> str:
    """What the model is told of its call."""
    half = RESULT_LIMIT // 2
    texts = [
        text if len(text) <= RESULT_LIMIT else f"{text[:half]}\n[...]\n{text[-half:]}"
        for text in (run.output.rstrip(), run.error.rstrip())
    ]
    figures = f"Figures shown to the user: {len(run.figures)}." if run.figures else ""
    said = "\n".join(filter(None, [*texts, figures, _ENDINGS.get(run.state)]))
    return said or "The code printed nothing. Use print() to see a value."


def _with_results(message: ChatMessage) -> str:
    text = message.content
    for call in reversed(message.calls or []):
        text = f"{text[: call.end]}{fenced(result_of(call.run), 'output')}\n\n{text[call.end :]}"
    return text


def full_text(message: ChatMessage, *, documents: bool = True, results: bool = True) -> str:
    """The attached files, each under its name, and then what was written. A stored document is only named."""
    files = [
        f"[file: {file.name}]" if file.document and not file.text else f"{file.name}:\n{fenced(file.text)}"
        for file in message.attachments or []
        if documents or not file.document
    ]
    return "\n\n".join(filter(None, [*files, _with_results(message) if results else message.content]))


def check_size(message: ChatMessage) -> None:
    size = len(message.content) + sum(
        len(file.text) for file in message.attachments or [] if not file.document
    )
    if size > MESSAGE_LIMIT:
        raise TabthinkError(
            "prompt_too_long",
            f"The message has {size:,} characters, and the limit is {MESSAGE_LIMIT:,}.",
            "Shorten it, or send it in parts.",
            params={"reason": "characters", "size": size, "limit": MESSAGE_LIMIT},
        )


def turns(path: Sequence[ChatMessage]) -> list[ChatMessage]:
    """The path without the replies that have no answer, which would teach the model to give none."""
    return [message for message in path if message.role != "assistant" or message.content.strip()]


def request_for(
    settings: ChatSettings, path: Sequence[ChatMessage], begun: ChatMessage | None = None
) -> Request:
    """Asks for the reply that follows `path`, going on from the text of `begun`. Documents are added later."""
    messages = [Message("system", settings.system)] if settings.system.strip() else []
    messages += [Message(message.role, full_text(message, documents=False)) for message in turns(path)]
    options = replace(settings.options, rescue=settings.options.rescue is not False)
    if begun is None or not (begun.reasoning or begun.content):
        return Request(messages, options, retracts=True)
    return Request(messages, options, Prefix(begun.reasoning or "", begun.content), retracts=True)
