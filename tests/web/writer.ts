// Seeded replies that mix what is easily mistaken for something else.

// In a pattern, W stands for a word, N a number, V a variable, T a sum of terms, L a line and R a table's row.
const PHRASES = [
  "W W",
  "W, W.",
  "$N",
  "$N.N",
  "N$",
  "\\$N",
  "($)",
  "N%",
  "P(V|V)",
  "|V|",
  "V_N",
  "[V](V)",
  "<W>",
  "N*N*N",
  "V*V*V",
  "π*V²*-N",
  "V**N",
  "*W*",
  "**W N**",
  "**W:**",
  "~~W~~",
  "`W|N*N`",
  "答案*是*N",
  "\\(T\\)",
  "$T$",
  "$ T $",
  "\\[T\\]",
  "$$T$$",
  "\\boxed{T}",
];
const TERMS = [
  "N",
  "V^N",
  "N%",
  "N\\%",
  "\\frac{N}{V}",
  "|V|",
  "V*V",
  "\\text{W N% W}",
  "\\sqrt{N}",
  "V_{N}",
];
const BLOCKS = [
  "L L",
  "L\nL",
  "## L",
  "- L\n- L",
  "N. L\nN. L\n   - L",
  "> L\n> L",
  "R\n|-|-|\nR\nR",
  "L\n\\[\nT\n- T\n\\]",
  "    \\[ T \\]",
  "\\[ $N - $N = T \\]",
  "```\nL\n```",
];
/** Marks with no partner. */
const STRAYS = [
  "*",
  "**",
  "$",
  "$$",
  "|",
  "`",
  "_",
  "~~",
  "%",
  "\\(",
  "\\)",
  "\\[",
  "\\]",
  "{",
  "}",
  "\\boxed{",
];

export class Writer {
  readonly #phrases: string[];

  constructor(
    private state: number,
    sloppy: boolean,
  ) {
    this.#phrases = sloppy ? [...PHRASES, ...STRAYS] : PHRASES;
  }

  reply(mostBlocks: number) {
    return this.#some(mostBlocks, () => this.#fill(this.#pick(BLOCKS))).join("\n\n");
  }

  split(text: string, longest: number) {
    const parts = [];
    for (let at = 0; at < text.length; at += parts[parts.length - 1].length)
      parts.push(text.slice(at, at + 1 + this.#below(longest)));
    return parts;
  }

  #below(limit: number) {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return (this.state >>> 8) % limit;
  }

  #pick<Item>(items: ArrayLike<Item>) {
    return items[this.#below(items.length)];
  }

  #some(most: number, make: () => string) {
    return Array.from({ length: 1 + this.#below(most) }, make);
  }

  #fill(pattern: string): string {
    const fillers: Record<string, () => string> = {
      W: () => this.#pick(["cost", "of", "each", "总共", "الجواب"]),
      N: () => String(this.#below(1000)),
      V: () => this.#pick("abnxy"),
      T: () => this.#some(3, () => this.#fill(this.#pick(TERMS))).join(" + "),
      L: () => this.#some(4, () => this.#fill(this.#pick(this.#phrases))).join(" "),
      R: () => `| ${this.#some(4, () => this.#fill("L")).join(" | ")} |`,
    };
    return pattern.replace(/[WNVTLR]/g, (letter) => fillers[letter]());
  }
}
