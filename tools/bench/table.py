"""The benchmark's figures as Markdown."""

import statistics

from tools.bench.host import Figures

#: Figure, title, and whether more is better.
_COMPARED = [
    ("decode 32", "Decode after 32 tokens, default sampling (tokens/s)", True),
    ("decode 2048", "Decode after 2,048 tokens, default sampling (tokens/s)", True),
    ("greedy 32", "Decode after 32 tokens, greedy (tokens/s)", True),
    ("greedy 2048", "Decode after 2,048 tokens, greedy (tokens/s)", True),
    ("first 32", "First token after 32 tokens (ms)", False),
    ("first 2048", "First token after 2,048 tokens (ms)", False),
    ("follow-up 2048", "First token of a follow-up at 2,048 tokens (ms)", False),
    ("app 32", "Whole app, decode after 32 tokens (tokens/s)", True),
    ("app 2048", "Whole app, decode after 2,048 tokens (tokens/s)", True),
    ("appFirst 2048", "Whole app, first token after 2,048 tokens (ms)", False),
    ("appFollowUp 2048", "Whole app, first token of a follow-up (ms)", False),
    ("appVisit", "Whole app, return visit to the first token (ms)", False),
    ("firstLoad", "First visit, to ready, over loopback (ms)", False),
    ("load", "Return visit, to ready (ms)", False),
    ("visit", "Return visit, to the first token (ms)", False),
    ("renderer download", "Peak renderer memory, download and load (MB)", False),
    ("renderer speed", "Peak renderer memory, in use (MB)", False),
    ("gpuPeak", "Peak GPU memory at 2,048 tokens (MB)", False),
]
#: Transformers.js has no page, so the whole app is held against its bare worker.
_BARE = {
    "app 32": "decode 32",
    "app 2048": "decode 2048",
    "appFirst 2048": "first 2048",
    "appFollowUp 2048": "follow-up 2048",
    "appVisit": "visit",
}
#: Tabthink's figure, its title, and the figure of Tabthink's own that it is a share of.
_OWN = [
    ("app 32", "Whole app against the bare worker, 32 tokens", "decode 32"),
    ("app 2048", "Whole app against the bare worker, 2,048 tokens", "decode 2048"),
    ("app 32", "Whole app against the baseline's, 32 tokens", "baseline app 32"),
    ("app 2048", "Whole app against the baseline's, 2,048 tokens", "baseline app 2048"),
    *(
        (f"together {n}", f"Whole app, {n} replies together (tokens/s in all)", "together 1")
        for n in (2, 4, 8, 16)
    ),
    ("forks", "Whole app, 8 forks of 2,048 tokens (tokens/s in all)", "app 2048"),
    ("forksAdd", "GPU memory that those add, with 1,000 tokens each (MB)", None),
    ("at 8000", "Decode at 8,000 tokens (tokens/s)", "at 32"),
    ("longest 32000", "Decode at 32,000 tokens (tokens/s)", "longest 32"),
    ("first 32000", "First token after 32,000 tokens (ms)", None),
    ("gpuLongest", "Peak GPU memory at 32,000 tokens (MB)", None),
    ("gpuLoaded", "Whole app, GPU memory once loaded (MB)", None),
    ("gpuApp", "Whole app, peak GPU memory at 2,048 tokens (MB)", None),
    ("schema", "Decode under a JSON schema (tokens/s)", "decode 32"),
    ("stopDecode", "Stop in decode, worst of five (ms)", None),
    ("stopPrefill", "Stop deep in a prompt of 8,000, worst of five (ms)", None),
    ("afterDecode", "From a stop in decode to the next reply's first token (ms)", None),
    ("afterPrefill", "From a stop in prefill to the next reply's first token (ms)", None),
]


def _value(figures: Figures, name: str | None) -> float | None:
    value = figures.get(name or "")
    return statistics.median(value) if isinstance(value, list) else value


def table(ours: Figures, peer: Figures) -> str:
    ours = ours | {f"at {length}": speed for length, speed in ours.get("speeds", {}).items()}
    lines = ["| Measure | Tabthink | Transformers.js | Ratio |", "|---|---|---|---|"]
    for name, title, more in _COMPARED:
        own, other = _value(ours, name), _value(peer, _BARE.get(name, name))
        if own and other:
            lines.append(
                f"| {title} | {own:,.0f} | {other:,.1f} | {own / other if more else other / own:.1f}× |"
            )
        elif own:
            lines.append(f"| {title} | {own:,.0f} | | |")
    for name, title, whole in _OWN:
        own, base = _value(ours, name), _value(ours, whole)
        # A row that only compares a figure from above says nothing without its other side.
        if own and (base or name not in _BARE):
            lines.append(f"| {title} | {own:,.0f} | | {f'{own / base:.0%} of {base:,.0f}' if base else ''} |")
    if ratio := ours.get("attemptsTime"):
        lines += [
            "",
            f"Think harder, with {ours['attempts'][-1]} attempts, takes {ratio:.2f} times one reply's time.",
        ]
    if "button" in ours:
        lines += ["", ours["button"]["agreement"]]
    if answers := ours.get("answers"):
        same = sum(a == b for a, b in zip(answers, ours["nativeAnswers"], strict=True))
        lines += ["", f"{same} of {len(answers)} greedy answers of smollm2-135m equal native onnxruntime's."]
    if pairs := ours.get("among"):
        same = sum(alone == among for alone, among in pairs)
        lines += [
            "",
            f"{same} of {len(pairs)} trained greedy replies are the same alone as among 7 others.",
        ]
    if pairs := ours.get("guessing"):
        gains, same = [pair["gain"] for pair in pairs], sum(pair["same"] for pair in pairs)
        lines += [
            "",
            f"Guessing ahead gives {statistics.median(gains):.2f} times the trained model's speed in the median reply "
            f"({min(gains):.2f} to {max(gains):.2f}). {same} of {len(pairs)} replies are the same; any other parts at "
            f"tokens whose log-probabilities are at most {max(pair['gap'] for pair in pairs):.2f} apart.",
        ]
    if (replies := ours.get("greedy")) and len(ours.get("baseline greedy", [])) == len(replies):
        lines += [
            "",
            f"{sum(reply['same'] for reply in replies)} of {len(replies)} greedy replies are the baseline's. Any other "
            f"parts at tokens whose log-probabilities are at most {max(reply['gap'] for reply in replies):.3f} apart.",
        ]
    lines += [f"\n{name}: {ours[name]}" for name in ("plain", "tool", "soak", "tuning") if name in ours]
    return "\n".join(lines)
