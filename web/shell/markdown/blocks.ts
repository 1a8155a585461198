/** Splits growing Markdown into blocks, and reads again only those that can still change. */

import { Lexer, Marked, type MarkedToken, type Token, type TokenizerExtension } from "marked";
import type { ReplySlip } from "../../generated/protocol";
import { mask, type Span, unmask } from "./formulas";

export interface Block {
  token: MarkedToken;
  spans: Span[];
  source: string;
}

/** Inline parsing is quadratic at worst, so a longer paragraph is shown without emphasis and links. */
const LONGEST_INLINE = 10_000;

/** CommonMark refuses `**答案：**是` and `**Answer:**42`, which models write all the time. */
const tightStrong: TokenizerExtension = {
  name: "tightStrong",
  level: "inline",
  tokenizer(source) {
    const found = /^\*\*([^\s*][^*\n]*(?![*_])\p{P})\*\*(?!\*)/u.exec(source);
    return found ? { type: "strong", raw: found[0], tokens: this.lexer.inlineTokens(found[1]) } : undefined;
  },
};

const never = () => undefined;

const { defaults } = new Marked({
  breaks: true,
  extensions: [tightStrong],
  tokenizer: {
    // HTML stays text. A definition would vanish, and an underline would turn a line into a heading later.
    html: never,
    tag: never,
    def: never,
    lheading: never,
    // A single tilde means "about". False hands over to the standard rule.
    del: (source) => (source.startsWith("~~") ? false : undefined),
  },
});

export function inlineTokens(text: string): Token[] {
  return text.length > LONGEST_INLINE ? [{ type: "text", raw: text, text }] : Lexer.lexInline(text, defaults);
}

const withLineFeeds = (text: string) => text.replace(/\r\n?/g, "\n");

export class BlockReader {
  #settled: Block[] = [];
  #source = "";
  /** The places of the slips that the settled blocks were read with. */
  #marked = "";

  /** A block that can no longer change is the same object on every call. With `open`, more text may follow. */
  read(whole: string, open: boolean, found: ReplySlip[]): Block[] {
    let text = withLineFeeds(whole);
    const slips = whole.includes("\r")
      ? found.map((slip) => ({ ...slip, index: withLineFeeds(whole.slice(0, slip.index)).length }))
      : found;
    const marked = () => slips.flatMap(({ index }) => (index < this.#source.length ? [index] : [])).join();
    // These characters mean nothing until the next one comes.
    if (open) text = text.replace(/\n[ \t]*[-=`~*#]{1,3} ?$|(?<!\\)\\[a-z]{0,5}$/, "");
    if (!text.startsWith(this.#source) || marked() !== this.#marked) [this.#settled, this.#source] = [[], ""];

    const from = this.#source.length;
    const later = slips.map((slip) => ({ ...slip, index: slip.index - from }));
    const { masked, spans } = mask(text.slice(from), open, later);
    const tokens = new Lexer(defaults).blockTokens(masked) as MarkedToken[];
    const fresh = tokens.map((token) => ({ token, spans, source: unmask(token.raw, spans) }));
    const blocks = [...this.#settled, ...fresh];

    // The last block may yet turn out to belong to the one before it, as a list's next item does.
    const [beforeLast = 0] = fresh
      .flatMap((block, at) => (block.token.type === "space" ? [] : [at]))
      .slice(-2);
    const settling = fresh.slice(0, beforeLast);
    const source = settling.map((block) => block.source).join("");
    if (text.startsWith(source, this.#source.length)) {
      this.#settled = this.#settled.concat(settling);
      this.#source += source;
    }
    this.#marked = marked();
    return blocks;
  }
}
