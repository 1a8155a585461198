/**
 * Which `*`, `_` and `~~` are emphasis. CommonMark's rule eats the signs of `π*r*r`, and refuses `**答案：**是`.
 * In doubt a mark stays on the screen: a stray asterisk costs less than a lost multiplication.
 */

import MarkdownIt, { type StateInline } from "markdown-it";

/** Scripts with no spaces between words, where emphasis touches its neighbours. */
const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;
const ENDS_OPERAND = /[\p{L}\p{N}\p{M})\]}|%°′'!$^∞）\uFDD2]$/u;
const STARTS_OPERAND = /^[-+−.]?[\p{L}\p{N}([{|√∞$\\（\uFDD0]/u;

export class EmphasisState extends MarkdownIt.StateInline {
  override scanDelims(start: number) {
    const { src } = this;
    let end = start;
    while (end < this.posMax && src[end] === src[start]) end++;
    const before = src.slice(Math.max(0, start - 8), start);
    const after = src.slice(end, Math.min(this.posMax, end + 8));
    const run = src.slice(start, end);
    const sign = run.length > 3 || (run === "*" && multipliesWords(src, start));
    return {
      can_open: !sign && opens(before, run, after),
      can_close: !sign && closes(before, run, after),
      length: run.length,
    };
  }
}

const spacedOperand = (before: string) => ENDS_OPERAND.test(before) && !UNSPACED.test(before.slice(-1));

function opens(before: string, run: string, after: string): boolean {
  // `COUNT(*)`, `*.py` and `"*"` name the mark itself.
  if (!after || /^[\s)\],;:/]|^\.\w/.test(after) || (/["']$/.test(before) && before.endsWith(after[0])))
    return false;
  if (run[0] === "_") return !ENDS_OPERAND.test(before) && !before.endsWith("\\");
  if (run === "*") return !spacedOperand(before) && !(/[\d.]$|\d $/.test(before) && /^[-\d(]/.test(after));
  // The length of a bold vector is `|**a**|`.
  if (run === "~~" || before.endsWith("|")) return true;
  return !(spacedOperand(before) && STARTS_OPERAND.test(after) && !UNSPACED.test(after[0]));
}

function closes(before: string, run: string, after: string): boolean {
  if (!before || /[\s(^]$/.test(before)) return false;
  // `__init__.py` and `__len__()` are names.
  if (run[0] === "_") return !/^(?:[\p{L}\p{N}({]|\.\w)/u.test(after);
  if (run === "~~" || !spacedOperand(before) || UNSPACED.test(after[0] ?? "")) return true;
  return !(run === "*" ? /^(?:-?[\d\uFDD0]|[\p{L}(\\√])/u : /^-?[\d\uFDD0]/).test(after);
}

/** `长*宽*高` and `总价=单价*数量*折扣`: in such a script, only what is around tells a product from italics. */
function multipliesWords(text: string, at: number): boolean {
  const [before, after] = [text.slice(Math.max(0, at - 30), at), text.slice(at + 1, at + 30)];
  if (!/[\p{L}\p{N})）]$/u.test(before) || !STARTS_OPERAND.test(after)) return false;
  if (!UNSPACED.test(before.slice(-1))) return false;
  const equation = /(?:[=＝]|等于)[^，。；\n]*$/.test(before) || /^[^，。；\n]*(?:[=＝]|等于)/.test(after);
  return equation || /^(?:.|[\d.]+)\*[\p{L}\p{N}(（]/u.test(after);
}

/** In growing text, emphasis starts with its opening mark, so that the mark never shows. */
export function openEmphasis({ env, delimiters, tokens }: StateInline): void {
  if (!env.open) return;
  const waiting = new Set(delimiters.filter(({ open, end }) => open && end < 0).map(({ token }) => token));
  for (const at of waiting) {
    const token = tokens[at];
    const doubled = waiting.has(at + 1) && tokens[at + 1].content === token.content;
    const tag = token.content === "~~" ? "s" : doubled ? "strong" : "em";
    if (tag === "strong" && waiting.delete(at + 1)) tokens[at + 1].content = "";
    Object.assign(token, { type: `${tag}_open`, tag, nesting: 1, content: "" });
  }
}
