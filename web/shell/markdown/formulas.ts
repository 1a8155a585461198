/**
 * Takes formulas out of text before Markdown sees it, since `_`, `*`, `|` and `\` mean other things there.
 * Each leaves a numbered mark made of private-use characters.
 */

import type { ReplySlip } from "../../generated/protocol";
import { slipInTex } from "../checks/Slip";

export interface Span {
  /** `literal` is text that Markdown must leave alone; `pending` is a formula that is still being written. */
  kind: "inline" | "display" | "literal" | "pending";
  source: string;
  tex: string;
  /** Makes a literal a wrong number. */
  slip?: ReplySlip;
}

export const MARK = /\uE000(\d+)\uE001/g;

/** An opener with no closer within this many characters was no opener. */
const LONGEST = 3000;

const NEXT = new RegExp(
  [
    /^(?:[ \t>]|[-*+] |\d+[.)] )*(?<fence>`{3,}(?=[^`\n]*$)|~{3,})/,
    /(?<ticks>`+)/,
    /(?<opener>\\[([]|\\boxed\{|\\begin\{[a-zA-Z]+\*?\}|\$\$?)/,
    // Markdown would read 2*3*4 and x**2 + y**2 as emphasis, and drop the signs.
    /(?<literal>[\uE000\uE001]|(?<=[\w)])(?:\*(?=[\w(])|\*\*(?=\d)))/,
    /\\[\\$`*]/,
  ]
    .map((part) => part.source)
    .join("|"),
  "gm",
);

/** With `open`, the text is still growing. */
export function mask(text: string, open: boolean, slips: ReplySlip[]): { masked: string; spans: Span[] } {
  const spans: Span[] = [];
  const markOf = (span: Span) => `\uE000${spans.push(span) - 1}\uE001`;
  const prose = (from: number, to: number) =>
    replaceSlips(text, from, to, slips, (slip) =>
      markOf({ kind: "literal", source: slip.written, tex: "", slip }),
    );
  let masked = "";
  let copied = 0;
  NEXT.lastIndex = 0;
  for (let found = NEXT.exec(text); found; found = NEXT.exec(text)) {
    const { fence, ticks, opener, literal } = found.groups ?? {};
    const after = NEXT.lastIndex;
    let span: Span | null = null;
    if (fence) NEXT.lastIndex = fenceEnd(text, after, fence);
    else if (ticks) NEXT.lastIndex = codeEnd(text, after, ticks);
    else if (literal) span = { kind: "literal", source: literal, tex: "" };
    else if (opener)
      span = formula(opener, text.slice(after, after + LONGEST), open && text.length - after < LONGEST);
    if (!span) continue;
    const end = found.index + span.source.length;
    if (span.tex && slips.some(({ index }) => after <= index && index < end)) {
      const marked = replaceSlips(text, after, end, slips, slipInTex);
      span.tex = formula(opener, marked, false)?.tex || span.tex;
    }
    masked += prose(copied, found.index) + markOf(span);
    copied = NEXT.lastIndex = end;
  }
  return { masked: masked + prose(copied, text.length), spans };
}

/** A stretch of `text`, with each wrong number that lies in it replaced. */
function replaceSlips(
  text: string,
  from: number,
  to: number,
  slips: ReplySlip[],
  replace: (slip: ReplySlip) => string,
): string {
  let [result, at] = ["", from];
  for (const slip of slips) {
    const end = slip.index + slip.written.length;
    if (slip.index < at || end > to || !text.startsWith(slip.written, slip.index)) continue;
    result += text.slice(at, slip.index) + replace(slip);
    at = end;
  }
  return result + text.slice(at, to);
}

export function unmask(masked: string, spans: Span[]): string {
  return masked.replace(MARK, (mark, index) => spans[index]?.source ?? mark);
}

function fenceEnd(text: string, from: number, fence: string): number {
  const closer = new RegExp(`\\n[ \\t>]*${fence}+[ \\t]*(?=\\n|$)`, "g");
  closer.lastIndex = from;
  return closer.test(text) ? closer.lastIndex : text.length;
}

function codeEnd(text: string, from: number, ticks: string): number {
  const closer = new RegExp(`(?<!\`)${ticks}(?!\`)|\\n[ \\t]*\\n`, "g");
  closer.lastIndex = from;
  return closer.exec(text)?.[0] === ticks ? closer.lastIndex : from;
}

function formula(opener: string, following: string, open: boolean): Span | null {
  const mayHoldBlankLines = opener === "\\[" || opener.startsWith("\\begin");
  const [room] = following.split(opener === "$" ? /[\n`]/ : mayHoldBlankLines ? "```" : /```|\n[ \t]*\n/, 1);
  const growing = open && room.length === following.length;
  if (opener === "$") return betweenDollars(room, growing);

  const boxed = opener === "\\boxed{";
  const closer =
    { "\\(": "\\)", "\\[": "\\]", $$: "$$" }[opener] ?? (boxed ? "}" : opener.replace("begin", "end"));
  const end = boxed ? closingBrace(room) : room.indexOf(closer);
  if (end < 0) {
    return growing
      ? { kind: "pending", source: opener + room, tex: "" }
      : { kind: "literal", source: opener, tex: "" };
  }
  const body = room.slice(0, end);
  const source = opener + body + closer;
  // Inside a quotation, every line of the formula starts with its marker.
  const tex = (opener.length > 2 ? source : body).replace(/\n[ \t]*>+/g, (marker) =>
    /\n[ \t]*(?![ \t>])/.test(source) ? marker : "\n",
  );
  return { kind: boxed || opener === "\\(" ? "inline" : "display", source, tex };
}

function closingBrace(text: string): number {
  let depth = 1;
  for (const found of text.matchAll(/\\.|[{}]/g)) {
    if (found[0] === "{") depth++;
    if (found[0] === "}" && --depth === 0) return found.index;
  }
  return -1;
}

/** Tells a formula from two prices: its dollars hug it, and no word or number starts at the second. */
function betweenDollars(line: string, growing: boolean): Span | null {
  const [, tex, closed, next] = /^((?:\\.|[^$])*)(\$?)(.?)/.exec(line) as RegExpExecArray;
  const mathematical = /[\\^_=]/.test(tex);
  if (tex.includes("**")) return null;
  if (!closed)
    return growing && (mathematical || /^(?!\s)(?:\D|\S*$)/.test(tex))
      ? { kind: "pending", source: `$${tex}`, tex }
      : null;
  const hugged = /^\S(?:.*\S)?$/.test(tex);
  const padded = /^ .* $/.test(tex) && (mathematical || /^ [a-z] $/i.test(tex));
  return (hugged || padded) && !/\w/.test(next) ? { kind: "inline", source: `$${tex}$`, tex } : null;
}
