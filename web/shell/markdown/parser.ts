/** markdown-it, with formulas as part of its grammar, and without the rules that would hide text. */

import MarkdownIt, { type StateBlock, type Token } from "markdown-it";
import { EmphasisState, openEmphasis } from "./emphasis";
import { formula, formulaEnd, OPENER } from "./formulas";
import { table } from "./tables";

/** Deeper lists and quotations are shown as written. The parser's own limit would drop them. */
const DEEPEST = 16;

// HTML stays text. A definition would vanish, and an underline would turn a line into a heading later.
const parser = new MarkdownIt({ linkify: true }).disable(["reference", "lheading"]);
parser.linkify.set({ fuzzyLink: false });
// Anything else, such as `f[x](y)`, is no link and stays as written.
parser.validateLink = (url) => /^(?:https?:\/\/|mailto:)/i.test(url);
parser.normalizeLinkText = (url) => url;
parser.block.ruler.at("paragraph", paragraph);
parser.block.ruler.at("table", table, { alt: ["paragraph"] });
parser.block.ruler.before(
  "table",
  "too_deep",
  (state, start, end) => state.level >= DEEPEST && paragraph(state, start, end),
);
parser.block.ruler.before(
  "list",
  "sign",
  (state, start, end) =>
    (startsWithSign(state, start) || isBareMarker(state, start, end)) && paragraph(state, start, end),
);
parser.block.ruler.before("code", "indented_maths", indentedMaths);
parser.inline.State = EmphasisState;
parser.inline.ruler.before("escape", "formula", formula);
parser.inline.ruler2.before("fragments_join", "open_emphasis", openEmphasis);

/** With `open`, more text may follow. The content of `inline` tokens is left for `inlineTokens`. */
export function blockTokens(text: string, open: boolean): Token[] {
  const tokens: Token[] = [];
  parser.block.parse(text, parser, { open }, tokens);
  return tokens;
}

export function inlineTokens(text: string, open: boolean): Token[] {
  return parser.parseInline(text, { open })[0].children ?? [];
}

/** As CommonMark's, except that nothing ends it inside a formula, where a line may be blank or start with `-`. */
function paragraph(state: StateBlock, start: number, end: number): boolean {
  const { parentType } = state;
  const starters = parser.block.ruler.getRules("paragraph");
  const interrupts = (line: number) =>
    state.sCount[line] >= 0 &&
    state.sCount[line] - state.blkIndent < 4 &&
    !startsWithSign(state, line) &&
    starters.some((rule) => rule(state, line, end, true));
  state.parentType = "paragraph";
  let [last, next] = [start, start];
  do [last, next] = [next, lineAfterFormulas(state, next, end)];
  while (next < end && !state.isEmpty(next) && !interrupts(next));
  state.parentType = parentType;

  let content = state.getLines(start, next, state.blkIndent, false).trim();
  if (state.tokens.at(-1)?.type === "list_item_open")
    content = content.replace(/^\[([ xX])\] /, (_, mark) => (mark === " " ? "☐ " : "☑ "));
  const opening = state.push("paragraph_open", "p", 1);
  opening.map = [start, next];
  opening.meta = { lastLine: last };
  state.push("inline", "", 0).content = content;
  state.push("paragraph_close", "p", -1);
  state.line = next;
  return true;
}

/** In a sum written down the page, `+ 26` and `- 26` are no list items. */
function startsWithSign({ src, bMarks, tShift, eMarks }: StateBlock, line: number): boolean {
  const text = src.slice(bMarks[line] + tShift[line], eMarks[line]);
  if (/^\+ +(?:[\d$(\uFDD0]|[a-z]\b(?! \p{L}{2}))/u.test(text)) return true;
  return (
    line > 0 &&
    /^[-*] +[$\d.,]+\s*$/.test(text) &&
    /^\s*(?:\+ +)?[$\d.,]+\s*$/.test(src.slice(bMarks[line - 1], eMarks[line - 1]))
  );
}

/** A reply of `100.` is a number, and no empty list item. */
function isBareMarker(state: StateBlock, line: number, end: number): boolean {
  const { src, bMarks, tShift, eMarks, sCount } = state;
  if (!/^(?:\d+[.)]|[-+*])\s*$/.test(src.slice(bMarks[line] + tShift[line], eMarks[line]))) return false;
  // While the text grows, the item's words may be about to come.
  if (line + 1 >= end) return !state.env.open;
  return state.isEmpty(line + 1) || sCount[line + 1] <= sCount[line];
}

const OPENER_OR_CODE = new RegExp(`(${OPENER.source})|\\\\.|(\`+)[^\`\\n]+\\2|\\n`, "g");

/** The line after `line`, or after the last line of the formulas that start in it. */
function lineAfterFormulas(state: StateBlock, line: number, end: number): number {
  const { src, eMarks } = state;
  const limit = eMarks[end - 1];
  let last = line;
  OPENER_OR_CODE.lastIndex = state.bMarks[line];
  for (let found = OPENER_OR_CODE.exec(src); found && found[0] !== "\n"; found = OPENER_OR_CODE.exec(src)) {
    const after = found[1] && formulaEnd(src, found[1], OPENER_OR_CODE.lastIndex, limit);
    if (after === "unfinished" && state.env.open && limit >= src.length - 1) return end;
    if (typeof after !== "number") continue;
    OPENER_OR_CODE.lastIndex = after;
    while (eMarks[last] < after) last++;
  }
  return last + 1;
}

const MATHS = new RegExp(`^\\s*(?:${OPENER.source}|\\$.*\\$\\s*$)|\\s\\\\[([].*\\\\[)\\]]`);

/** Models indent their working, which CommonMark takes for code. */
function indentedMaths(state: StateBlock, start: number, end: number): boolean {
  const { blkIndent } = state;
  let holdsMaths = false;
  for (let line = start; line < end && !holdsMaths; line++) {
    if (!state.isEmpty(line) && state.sCount[line] - blkIndent < 4) break;
    holdsMaths = MATHS.test(state.src.slice(state.bMarks[line], state.eMarks[line]).slice(0, 500));
  }
  if (!holdsMaths) return false;
  state.blkIndent = state.sCount[start];
  const opening = state.push("indented_open", "div", 1);
  parser.block.tokenize(state, start, end);
  opening.map = [start, state.line];
  state.push("indented_close", "div", -1);
  state.blkIndent = blkIndent;
  return true;
}
