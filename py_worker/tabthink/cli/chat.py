"""`tabthink chat [PROMPT]`: the answer on standard output, and all else on standard error."""

import argparse
import io
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import get_args

from tabthink.cli.files import Files, add_search_flags
from tabthink.cli.source import add_model_flags, source_of
from tabthink.cli.terminal import aside, use_utf8, write
from tabthink.errors import TabthinkError
from tabthink.native.api import LocalModel, Reply
from tabthink.protocol.documents import Way
from tabthink.protocol.generation import Consensus, Options

#: Characters of piped input. No context can hold more.
INPUT_LIMIT = 1 << 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "prompt",
        nargs="*",
        metavar="PROMPT",
        help="what to ask; piped input is added to it (default: a conversation)",
    )
    add_model_flags(parser)
    parser.add_argument(
        "--file",
        action="append",
        type=Path,
        metavar="PATH",
        help="a document or a folder to ask about; repeatable",
    )
    parser.add_argument(
        "--way",
        choices=get_args(Way),
        help="search the files, read all of them, ask each, or compare two (default: told from the question)",
    )
    add_search_flags(parser)
    parser.add_argument("--system", metavar="TEXT", help="a system message")
    parser.add_argument("--temperature", type=float, metavar="T", help="0 is greedy (default: the model's)")
    parser.add_argument("--seed", type=int, metavar="N", help="makes sampling repeatable")
    parser.add_argument(
        "--max-tokens", type=int, metavar="N", help="longest reply (default: all the context)"
    )
    parser.add_argument("--thinking-budget", type=int, metavar="N", help="end the thought after N tokens")
    parser.add_argument(
        "--attempts", type=int, metavar="N", help="write N replies, and give the answer that most share"
    )


def run(arguments: argparse.Namespace) -> int:
    source = source_of(arguments)
    options = Options(
        temperature=arguments.temperature,
        seed=arguments.seed,
        max_new_tokens=arguments.max_tokens,
        thinking_budget=arguments.thinking_budget,
        attempts=arguments.attempts,
    )
    history = [{"role": "system", "content": arguments.system}] if arguments.system else []
    converses = not arguments.prompt and sys.stdin is not None and sys.stdin.isatty()
    prompt = "" if converses else _prompt(" ".join(arguments.prompt))
    files = Files(arguments.file, arguments, arguments.way) if arguments.file else None
    use_utf8()
    if sys.stderr.isatty():
        aside(f"Loading {source.name}…\n")
    with LocalModel(source) as model:
        for warning in model.warnings:
            aside(warning + "\n")
        if converses:
            _converse(model, history, options, files)
            return 0
        reply = _ask(model, [*history, {"role": "user", "content": prompt}], options, files)
    return 130 if reply.reason is None else 0


def _prompt(typed: str) -> str:
    mode = os.fstat(sys.stdin.fileno()).st_mode if sys.stdin else 0
    piped = ""
    # Beside a prompt, only a pipe or a file is input: a socket that a launcher left open would never end.
    if sys.stdin and (not typed or stat.S_ISFIFO(mode) or stat.S_ISREG(mode)):
        try:
            piped = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig").read(INPUT_LIMIT + 1)
        except UnicodeDecodeError:
            raise TabthinkError("bad_input", "The input is not UTF-8 text.", "Save it as UTF-8.") from None
    if len(piped) > INPUT_LIMIT:
        raise TabthinkError("prompt_too_long", f"The input is longer than {INPUT_LIMIT:,} characters.")
    if prompt := "\n\n".join(filter(None, (typed.strip(), piped.strip("\n").rstrip()))):
        return prompt
    raise TabthinkError("empty_history", "The prompt is empty.", "Give it as an argument, or pipe it in.")


def _converse(
    model: LocalModel, opening: list[dict[str, str]], options: Options, files: Files | None
) -> None:
    with suppress(ImportError):
        import readline  # noqa: F401  (gives `input` line editing and a history)
    aside("Ctrl-C stops a reply, /new starts again, and Ctrl-D leaves.\n")
    history = opening
    while True:
        try:
            text = input("\n> ").strip()
        except KeyboardInterrupt:
            continue
        except EOFError:
            print()
            return
        if text == "/new":
            history = opening
            if files:
                files.before = None
        elif text:
            asked = [*history, {"role": "user", "content": text}]
            try:
                history = [
                    *asked,
                    {"role": "assistant", "content": _ask(model, asked, options, files).answer},
                ]
            except KeyboardInterrupt:
                aside("[Stopped.]\n")
            except TabthinkError as error:
                print(f"tabthink: {error}", file=sys.stderr)


def _ask(model: LocalModel, messages: list[dict[str, str]], options: Options, files: Files | None) -> Reply:
    """Prints the reply as it comes. After Ctrl-C it has no `reason`."""
    if files:
        briefed, given = files.brief(model, messages)
        aside("".join(f"{line}\n" for line in given))
        if isinstance(briefed, str):
            table = Reply()
            table.answer, table.reason = briefed, "stop"
            write(sys.stdout, briefed + "\n")
            return table
        messages = briefed
    reply = model.generate(
        messages,
        temperature=options.temperature,
        seed=options.seed,
        max_new_tokens=options.max_new_tokens,
        thinking_budget=options.thinking_budget,
        attempts=options.attempts,
        rescue=True,
        trim=True,
    )
    try:
        for delta in reply:
            if delta.phase == "thinking":
                aside(delta.text)
                continue
            if reply.reasoning and reply.answer == delta.text:
                aside("\n" if reply.reasoning.endswith("\n") else "\n\n")
            write(sys.stdout, delta.text)
    except KeyboardInterrupt:
        reply.stop()
    finally:
        if reply.answer or reply.reasoning:
            write(sys.stdout if reply.answer else sys.stderr, "\n")
    for note in _notes(reply):
        aside(f"[{note}]\n")
    return reply


def _notes(reply: Reply) -> list[str]:
    notes = reply.notices.copy()
    if reply.consensus:
        notes.append(_tally(reply.consensus))
    if reply.dropped_messages:
        notes.append(f"The {reply.dropped_messages} oldest messages were left out, to fit the context.")
    if reply.reason == "length":
        notes.append(f"Cut short at {reply.tokens:,} tokens.")
    return [*notes, "Stopped."] if reply.reason is None else notes


def _tally(consensus: Consensus) -> str:
    share = f"{consensus.votes} of {consensus.attempts} attempts"
    if consensus.answer is None:
        return f"None of {consensus.attempts} attempts has a final answer that stands."
    if consensus.confirmed:
        return f"Python confirmed {consensus.answer}, which {share} had given by then."
    if consensus.tied:
        return f"The attempts disagree: {share} say {consensus.answer}, and as many say otherwise."
    return (
        f"{share} agree on {consensus.answer}."
        if consensus.votes > 1
        else f"Only {share} says {consensus.answer}."
    )
