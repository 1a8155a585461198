/** Tables as models write them. GitHub's rule drops the cells past the head's, so one bare bar loses a number. */

import type { StateBlock } from "markdown-it";

export interface Table {
  aligns: ("center" | "right" | undefined)[];
  /** The first is the head. */
  rows: string[][];
}

const RULE = /^\|?\s*:?-+:?\s*(?:\|\s*:?-+:?\s*)*\|?$/;

/** The block rule. */
export function table(state: StateBlock, start: number, end: number, silent: boolean): boolean {
  const textOf = (line: number) =>
    line < end && state.sCount[line] >= state.blkIndent
      ? state.src.slice(state.bMarks[line] + state.tShift[line], state.eMarks[line]).trimEnd()
      : "";
  const [head, rule] = [textOf(start), textOf(start + 1)];
  if (!head.includes("|") || !rule.includes("|") || !RULE.test(rule)) return false;
  if (silent) return true;

  const aligns = (rule.match(/:?-+:?/g) as string[]).map((dashes) =>
    dashes.endsWith(":") ? (dashes.startsWith(":") ? "center" : "right") : undefined,
  );
  const rows = [cellsOf(head, aligns.length)];
  for (state.line = start + 2; textOf(state.line).includes("|"); state.line++)
    rows.push(cellsOf(textOf(state.line), aligns.length));
  const token = state.push("table", "table", 0);
  token.map = [start, state.line];
  token.meta = { aligns, rows } satisfies Table;
  return true;
}

/** Code, formulas and brackets, in which a bar may be a sign. */
const ENCLOSED =
  /`[^`]*`|\\\(.{0,300}?\\\)|\\\[.{0,300}?\\\]|\$(?=[^\s\d)])[^$]*[^\s(]\$|\([^()]*\)|\{[^{}]*\}/;
const PLAIN_BARS = /\\.|\|/g;
const SPACED_BARS = /\\.|(?<=\s)\|(?=\s)/g;
const READINGS = [
  ...[PLAIN_BARS, SPACED_BARS].map((bars) => new RegExp(`${ENCLOSED.source}|${bars.source}`, "g")),
  SPACED_BARS,
  PLAIN_BARS,
];

/** The reading that fits the head. If none does, a row has the cells that it has. */
function cellsOf(line: string, count: number): string[] {
  const row = line.replace(/^\||(?<!\\)\|$/g, "");
  for (const reading of READINGS) {
    const cells = split(row, reading);
    if (cells.length === count) return cells;
  }
  return split(row, READINGS[0]);
}

function split(row: string, reading: RegExp): string[] {
  const bars = [...row.matchAll(reading)].filter(([found]) => found === "|").map(({ index }) => index);
  return [-1, ...bars].map((bar, at) =>
    row
      .slice(bar + 1, bars[at])
      .trim()
      .replace(/`[^`]*`/g, (code) => code.replaceAll("\\|", "|"))
      .replace(/<br ?\/?>/g, "\n"),
  );
}
