"""A conversation as token ids that fit the context."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from tabthink.errors import TabthinkError
from tabthink.protocol.generation import Phase
from tabthink.reply.pieces import CLOSE, OPEN
from tabthink.reply.request import Message, Prefix, Tool
from tabthink.text.config import Config
from tabthink.text.template import Template
from tabthink.text.vocabulary import Vocabulary, unused_character

if TYPE_CHECKING:
    from tabthink.text.tools.dialect import Dialect

#: Text with more characters than this for each token of context is not even tokenized.
_CHARACTERS_PER_TOKEN = 24
#: The least room in which a reply is worth starting.
_MIN_REPLY = 16
#: The most tokens that a thought's tags take, with their line breaks.
_TAGS = 5


@dataclass(slots=True, frozen=True)
class ThoughtTags:
    """The markers around a thought, with the text that the model is used to beside them."""

    open: str
    after_open: str
    before_close: str
    close: str
    after_close: str


_THINK = ThoughtTags(OPEN, "\n", "\n", CLOSE, "\n\n")
#: LFM3's.
_UNSPACED = ThoughtTags(OPEN, "", "", CLOSE, "")
#: Gemma 4's.
_CHANNEL = ThoughtTags("<|channel>", "thought\n", "\n", "<channel|>", "")


@dataclass(slots=True)
class Prompt:
    ids: list[int]
    #: The phase that the reply opens in.
    phase: Phase
    dropped_messages: int = 0


class Prompter:
    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._template = Template(config.template, config.special_tokens)
        tags = _UNSPACED if OPEN + CLOSE in config.template else _THINK
        self.tags = tags = _CHANNEL if _CHANNEL.open in vocabulary.ids else tags
        self.open_id, self.close_id = vocabulary.ids.get(tags.open), vocabulary.ids.get(tags.close)
        self.end_ids = config.end_ids | {vocabulary.ids.get(config.special_tokens.get("eos_token", ""), -1)}
        #: The one that ends a text which a grammar has led.
        self.end_id = vocabulary.ids.get(config.special_tokens.get("eos_token", ""), max(self.end_ids))
        #: DeepSeek-R1 and its distillations reason badly unless the thought is opened for them.
        self.is_r1 = self.open_id is not None and "<｜Assistant｜>" in vocabulary.ids

    @cached_property
    def dialect(self) -> "Dialect":
        """How the model writes a tool call."""
        from tabthink.text.tools.dialect import dialect_of

        return dialect_of(self._template, self.vocabulary.ids)

    def render(
        self, messages: Sequence[Message], tools: Sequence[Tool] = (), *, thinks: bool = True
    ) -> Prompt:
        """`thinks` is the template's `enable_thinking`. A template may have no such switch."""
        messages = _with_one_system_message(messages)
        if tools or any(message.calls for message in messages):
            from tabthink.text.tools.prompt import render_with_tools

            text, guard = render_with_tools(
                self._template, self.dialect, self.vocabulary, messages, tools, thinks=thinks
            )
        else:
            guard = unused_character("".join(message.content for message in messages))
            text = self._template.render(
                [Message(m.role, self.vocabulary.shield(m.content, guard)) for m in messages], thinks=thinks
            )
        if self.is_r1 and not text.rstrip().endswith((OPEN, CLOSE)):
            text += OPEN + "\n"
        thinking = self.open_id is not None and text.rstrip().endswith(
            (self.tags.open + self.tags.after_open).rstrip()
        )
        return Prompt(self.vocabulary.encode_prompt(text, guard), "thinking" if thinking else "answering")

    def fit(
        self,
        messages: Sequence[Message],
        context: int,
        *,
        trim: bool = True,
        prefix: Prefix | None = None,
        tools: Sequence[Tool] = (),
        thinks: bool = True,
    ) -> Prompt:
        """Leaves out the oldest turns, never system messages, until there is room to reply after `prefix`."""
        if not messages:
            raise TabthinkError("empty_history", "The history is empty.", "Send at least one message.")
        texts = (prefix.reasoning, prefix.answer) if prefix else ()
        if prefix and any(texts):
            # A reply goes on in the mode in which it was begun.
            thinks = bool(prefix.reasoning)
        far_too_long = sum(map(len, texts)) > context * _CHARACTERS_PER_TOKEN
        begun = context if far_too_long else sum(len(self.vocabulary.encode_text(text)) for text in texts)
        offer = sum(len(str(tool.declaration)) for tool in tools)
        starts = [0]
        if trim:
            starts += [index for index, message in enumerate(messages) if message.role == "user" and index]

        def attempt(start: int) -> Prompt | None:
            kept = [
                message
                for index, message in enumerate(messages)
                if index >= start or message.role == "system"
            ]
            if offer + sum(map(_length, kept)) > context * _CHARACTERS_PER_TOKEN:
                return None
            prompt = self.render(kept, tools, thinks=thinks)
            prompt.dropped_messages = len(messages) - len(kept)
            return prompt

        def roomy(prompt: Prompt | None) -> bool:
            return prompt is not None and len(prompt.ids) + begun + reply_room(context) <= context

        prompt = attempt(0)
        if not roomy(prompt):
            prompt = attempt(
                starts[bisect_left(starts, True, hi=len(starts) - 1, key=lambda s: roomy(attempt(s)))]
            )
        # Where trimming is allowed, `resume` makes room by leaving out the start of the prefix.
        extra = begun + _TAGS if begun and not trim else 0
        if prompt is None or len(prompt.ids) + extra + _MIN_REPLY > context:
            tokens = len(prompt.ids) + extra if prompt and not (extra and far_too_long) else 0
            raise self._refusal(messages, tokens, context, "message" if trim else "prompt")
        return prompt

    def _refusal(self, messages: Sequence[Message], tokens: int, context: int, subject: str) -> TabthinkError:
        """Blames the system prompt if that alone leaves no room. `tokens` is 0 for a text too long to count."""
        system = "".join(message.content for message in messages if message.role == "system")
        countable = len(system) <= context * _CHARACTERS_PER_TOKEN
        own = len(self.vocabulary.encode_text(system)) if countable else 0
        blamed = not countable or own + 2 * _MIN_REPLY > context
        tokens, subject = (own, "system prompt") if blamed else (tokens, subject)
        size = f"takes {tokens:,} tokens" if tokens else "is far too long"
        message = f"The {subject} {size}, which leaves no room to reply in a context of {context:,}."
        advice = "Shorten it, or load the model with a larger context."
        if blamed:
            return TabthinkError(
                "prompt_too_long", message, advice, params={"reason": "system", "context": context}
            )
        return TabthinkError(
            "prompt_too_long", message, advice, params={"reason": "message", "context": context}
        )

    def resume(self, prompt: Prompt, prefix: Prefix, phase: Phase, context: int) -> list[int]:
        """The prompt, followed by a reply that has got as far as `phase`. If it is too long, its start is left out."""
        opening, closing = [], []
        if self.open_id is not None and (prefix.reasoning or "thinking" in (phase, prompt.phase)):
            opening = (
                self.vocabulary.encode(self.tags.open + self.tags.after_open)
                if prompt.phase != "thinking"
                else []
            )
            closing = (
                self.vocabulary.encode(self.tags.close + self.tags.after_close)
                if phase == "answering"
                else []
            )
        reasoning, answer = map(self.vocabulary.encode_text, (prefix.reasoning, prefix.answer))
        free = context - len(prompt.ids) - len(opening) - len(closing)
        if len(reasoning) + len(answer) + _MIN_REPLY > free:
            excess = len(reasoning) + len(answer) - free // 2
            reasoning, answer = reasoning[excess:], answer[max(0, excess - len(reasoning)) :]
        return prompt.ids + opening + reasoning + closing + answer


def _with_one_system_message(messages: Sequence[Message]) -> Sequence[Message]:
    """Templates keep only the first system message, or only the last, or refuse one that comes later."""
    system = [message.content for message in messages if message.role == "system"]
    others = [message for message in messages if message.role != "system"]
    return [Message("system", "\n\n".join(filter(None, system))), *others] if system else messages


def _length(message: Message) -> int:
    return len(message.content) + sum(len(call.arguments) for call in message.calls)


def reply_room(context: int) -> int:
    """The room that old turns give way to."""
    return min(context // 4, 2048)
