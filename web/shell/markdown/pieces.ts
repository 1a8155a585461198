/** Cuts growing Markdown into pieces, so that a delta reads, draws and lays out only the last of them. */

import type { Token } from "markdown-it";
import type { ReplySlip } from "../../generated/protocol";
import { blockTokens } from "./parser";
import { withoutSlips, withSlips } from "./slips";

export interface Piece {
  tokens: Token[];
  /** Its first block began in the piece before. */
  continued: boolean;
  /** Its last block is still being written. */
  open: boolean;
}

interface Settled {
  piece: Piece;
  /** Where it ends in the text, and how many slips lie before that. */
  end: number;
  slips: number;
  /** Set if it ends inside a block: the lines that open that block again. */
  reopening?: string;
}

/** A piece ends before the first block that starts this many characters into it. */
const PIECE = 2000;
/** A longer block is drawn in parts while it grows, and whole once it has ended. */
const LONGEST_BLOCK = 6000;
/** After this many characters, what follows cannot join a block to the one before it. */
const DECIDED = 20;

/** Endings that mean nothing until more comes: marks, half a command, and a table's head without its rule. */
const UNDECIDED = [
  /(?<=^|\n)[ \t]*(?:[-=#]{1,6} ?|`{1,3})$|(?<!\\)\\[a-z]{0,5}$|(?<![*~_])[*~_]{1,3}$/,
  /(?<=(?:^|(?:^|\n)[^|\n]*\n))[ \t>]*\|.{0,500}(?:\n[ \t>|:-]*)?$/,
];

const withLineFeeds = (text: string) => text.replace(/\r\n?/g, "\n");

const countBefore = (slips: ReplySlip[], end: number) => slips.filter(({ index }) => index < end).length;

/** What follows the settled pieces, parsed. */
interface Tail {
  tokens: Token[];
  /** The tokens that start its outermost blocks. */
  starts: number[];
  lines: string[];
  /** Where each line starts in the whole text. */
  places: number[];
}

export class PieceReader {
  #settled: Settled[] = [];
  /** The text of the settled pieces. */
  #text = "";

  get #end(): number {
    return this.#settled.at(-1)?.end ?? 0;
  }

  get #insideBlock(): boolean {
    return this.#settled.at(-1)?.reopening !== undefined;
  }

  /** A piece that can no longer change is the same object on every call. With `open`, more text may follow. */
  read(text: string, open: boolean, slips: ReplySlip[]): Piece[] {
    const settled = this.#settled;
    // Compared as a slice, which is far quicker than startsWith.
    if (text.slice(0, this.#text.length) !== this.#text) settled.length = 0;
    while (settled.length && settled.at(-1)?.slips !== countBefore(slips, this.#end)) settled.pop();

    let tail = this.#tail(text, open, slips);
    if (this.#insideBlock && (!open || tail.starts.length > 1)) {
      while (this.#insideBlock) settled.pop();
      tail = this.#tail(text, open, slips);
    }
    let growing = this.#settleBlocks(tail, text, open, slips);
    if (open && this.#settlePart(tail, text, slips))
      growing = [{ tokens: this.#tail(text, open, slips).tokens, continued: true, open }];
    this.#text = text.slice(0, this.#end);
    return [...settled.map(({ piece }) => piece), ...growing];
  }

  /** Cuts the tail between its blocks, and returns the pieces that may still change. */
  #settleBlocks({ tokens, starts, places }: Tail, text: string, open: boolean, slips: ReplySlip[]): Piece[] {
    const growing: Piece[] = [];
    let [first, from, continued] = [0, this.#end, this.#insideBlock];
    for (const start of starts) {
      const end = places[lineOf(tokens[start])];
      if (end - from < PIECE) continue;
      const piece = { tokens: tokens.slice(first, start), continued, open: false };
      if (text.length - end > DECIDED) this.#settled.push({ piece, end, slips: countBefore(slips, end) });
      else growing.push(piece);
      [first, from, continued] = [start, end, false];
    }
    return [...growing, { tokens: tokens.slice(first), continued, open }];
  }

  /** Settles most of the last block, if that has grown too long. */
  #settlePart({ tokens, starts, lines, places }: Tail, text: string, slips: ReplySlip[]): boolean {
    const block = tokens.slice(starts.at(-1));
    if (!block.length || text.length - places[lineOf(block[0])] <= LONGEST_BLOCK) return false;
    const cut = cutIn(block, lines);
    const end = cut ? places[cut.line] + cut.column : 0;
    if (!cut || end - this.#end < PIECE) return false;
    const part = this.#tail(text.slice(0, end), false, slips);
    const piece = { tokens: part.tokens, continued: this.#insideBlock, open: true };
    this.#settled.push({ piece, end, slips: countBefore(slips, end), reopening: cut.reopening });
    return true;
  }

  #tail(text: string, open: boolean, slips: ReplySlip[]): Tail {
    const { end: from = 0, reopening = "" } = this.#settled.at(-1) ?? {};
    const rest = text.slice(from);
    let source = reopening + withLineFeeds(withSlips(rest, slips, from));
    if (open) for (const ending of UNDECIDED) source = source.replace(ending, "");
    const tokens = blockTokens(source, open);
    const starts = tokens.flatMap(({ level, map }, at) => (level === 0 && map ? [at] : []));
    const places = [
      ...Array.from(reopening.matchAll(/\n/g), () => from),
      from,
      ...Array.from(rest.matchAll(/\r\n?|\n/g), (found) => from + found.index + found[0].length),
    ];
    return { tokens, starts, lines: source.split("\n"), places };
  }
}

const lineOf = (token: Token) => token.map?.[0] ?? 0;

/** The last place at which a block can be cut in two, if there is one. */
function cutIn(block: Token[], lines: string[]): { line: number; column: number; reopening: string } | null {
  const [start, end] = block[0].map as [number, number];
  const head = (count: number) => `${withoutSlips(lines.slice(start, start + count).join("\n"))}\n`;
  switch (block[0].type) {
    case "table":
      return { line: end - 1, column: 0, reopening: head(2) };
    case "fence":
      return { line: end - 1, column: 0, reopening: head(1) };
    case "code_block":
      return { line: end - 1, column: 0, reopening: "" };
    case "paragraph_open": {
      const line = block[0].meta?.lastLine as number;
      // Within one endless line, a cut goes between words, which are unlikely to be part of a formula.
      const words =
        lines[line].length > PIECE &&
        /^.*(?: (?=\p{L}+\d* \p{L}{2,}\d* \p{L})|[。，](?=\p{L}))/su.exec(withoutSlips(lines[line]));
      return { line, column: words ? words[0].length : 0, reopening: "" };
    }
    default: {
      const child = block.findLast(({ level, map }) => level === 1 && map);
      return child ? { line: lineOf(child), column: 0, reopening: "" } : null;
    }
  }
}
