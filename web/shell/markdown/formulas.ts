/** Where formulas start and end. They are a rule of the Markdown parser, so code and table cells bound them. */

import type { StateInline } from "markdown-it";
import { withoutSlips } from "./slips";

export interface Span {
  kind: "inline" | "display";
  /** As it was written, delimiters included. */
  source: string;
  tex: string;
}

/** An opener with no closer within this many characters was no opener. */
const LONGEST = 3000;

/** Every opener but a single dollar, which needs judgement and never spans lines. */
export const OPENER = /\\[([]|\\boxed\{|\\begin\{[a-zA-Z]+\*?\}|\$\$/;
const OPENER_HERE = new RegExp(OPENER, "y");
const CLOSERS: Record<string, string> = { "\\(": "\\)", "\\[": "\\]", $$: "$$" };

/** The place after a formula; `unfinished` if it may yet close; null if there is none. */
type End = number | "unfinished" | null;

/** Where the formula ends whose `opener` stops at `from`. It may reach up to `limit`. */
export function formulaEnd(text: string, opener: string, from: number, limit: number): End {
  const room = text.slice(from, Math.min(limit, from + LONGEST));
  const mayHoldBlankLines = opener === "\\[" || opener.startsWith("\\begin");
  const [deeper, closer] =
    opener === "\\boxed{" ? ["{", "}"] : [opener, CLOSERS[opener] ?? opener.replace("begin", "end")];
  let depth = 1;
  for (const { 0: found, index } of room.matchAll(
    /\\(?:begin|end)\{[a-zA-Z*]+\}|\\.|\$\$|[{}]|```|\n(?=[ \t]*\n)/g,
  )) {
    if (found === closer && --depth === 0) return from + index + found.length;
    if (found === "```" || (found === "\n" && !mayHoldBlankLines)) return null;
    // Brackets do not nest, so the first was never closed.
    if (found === deeper && (deeper in CLOSERS || ++depth > 50)) return null;
  }
  return room.length < LONGEST ? "unfinished" : null;
}

/** The inline rule. With `env.open`, the text is still growing, and an unfinished formula is held back. */
export function formula(state: StateInline, silent: boolean): boolean {
  const { src, pos, posMax } = state;
  if (src[pos] !== "\\" && src[pos] !== "$") return false;
  OPENER_HERE.lastIndex = pos;
  const opener = OPENER_HERE.exec(src)?.[0] ?? src[pos];
  // Markdown would drop the backslash of a closer that has no opener.
  if (opener === "\\") return /[)\]]/.test(src[pos + 1] ?? "") && literal(state, 2, silent);

  const end =
    opener === "$" ? dollarEnd(src, pos, posMax) : formulaEnd(src, opener, pos + opener.length, posMax);
  if (end === "unfinished" && state.env.open && posMax === src.length) {
    state.pos = posMax;
    return true;
  }
  if (typeof end !== "number") return literal(state, opener.length, silent);
  if (!silent) {
    const source = src.slice(pos, end);
    const span: Span = {
      kind: ["$", "\\(", "\\boxed{"].includes(opener) ? "inline" : "display",
      source: withoutSlips(source),
      tex: opener.length > 2 ? source : source.slice(opener.length, -opener.length),
    };
    state.push("formula", "", 0).meta = { span };
  }
  state.pos = end;
  return true;
}

function literal(state: StateInline, length: number, silent: boolean): true {
  if (!silent) state.pending += state.src.slice(state.pos, state.pos + length);
  state.pos += length;
  return true;
}

/** A command, a power, an index or an equation. */
const MATHEMATICAL = /[\\^_=]/;

function dollarEnd(text: string, at: number, limit: number): End {
  const room = text.slice(at + 1, Math.min(limit, at + LONGEST));
  const [inside] = /^(?:\\[^([\n]|[^$\n`\\])*/.exec(room) as RegExpExecArray;
  const tex = withoutSlips(inside);
  if (!mayOpen(text[at - 1] ?? "", tex)) return null;
  // A price is not held back once a space has followed it.
  if (at + 1 + inside.length === limit)
    return MATHEMATICAL.test(tex) || /^(?!\s)(?:\D|\S*$)/.test(tex) ? "unfinished" : null;
  const closed = room[inside.length] === "$" && isFormula(tex, room[inside.length + 1] ?? "");
  return closed ? at + inside.length + 2 : null;
}

/** In `Cost ($)` and `5$ or 7$`, the dollar belongs to what came before it. */
function mayOpen(before: string, tex: string): boolean {
  if (/^(?:[)\],;:/?!%，。、）]|\.(?!\d))/.test(tex) || tex.includes("**")) return false;
  return !/[\d\uFDD2]/.test(before) || /^[a-z\\]/i.test(tex);
}

/** Tells a formula between two dollars from two prices or two shell variables. `next` follows the second. */
function isFormula(tex: string, next: string): boolean {
  const prose = /^\s*\d.*(?:\s\p{L}{2}|, \d+ $)|\p{sc=Han}/u.test(tex) && !MATHEMATICAL.test(tex);
  if (!tex.trim() || prose || /[\d\uFDD0]/.test(next)) return false;
  const complete = /^\s*[^\s+=*]/.test(tex) && /[\p{L}\p{N})\]}|'!%]\s*$/u.test(tex);
  // `$n$th`, but not `$HOME/$USER`.
  if (/\w/.test(next)) return complete && /^\w$|[\\^+({-]/.test(tex);
  if (tex === tex.trim()) return true;
  // `$ a + b $`, but not `$ 5 or $ 6`.
  const padded = /^ .* $/.test(tex) && (tex.includes("=") || !/\w\s+\w|\p{L}{4}/u.test(tex));
  return complete && (padded || /[\\^_]/.test(tex));
}
