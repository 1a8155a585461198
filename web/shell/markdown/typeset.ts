import "katex/dist/katex.min.css";
import "katex/contrib/mhchem";
import katex, { type TrustContext } from "katex";

/** LaTeX that models write and KaTeX lacks. */
const MACROS = {
  "\\label": "\\@firstoftwo{}{#1}",
  "\\eqref": "\\text{(#1)}",
  "\\ref": "\\text{#1}",
  "\\mbox": "\\text{#1}",
  "\\textsc": "\\text{#1}",
  "\\multicolumn": "\\@firstoftwo{#3}{#1#2}",
  "\\overarc": "\\overgroup{#1}",
  "\\cancelto": "\\cancel{#2}^{#1}",
  "\\euro": "\\text{€}",
};

const ENVIRONMENTS: Record<string, string> = { tabular: "array", eqnarray: "aligned", multline: "gathered" };

/** Only the two classes that mark wrong arithmetic. KaTeX would draw any other such command without its text. */
function trust(use: TrustContext): boolean {
  if (use.command === "\\htmlClass" && /^slip-(wrong|right)$/.test(use.class)) return true;
  throw new Error(`${use.command} is refused`);
}

/** Draws `tex` into `element`. Returns false if it is no valid formula. */
export function typeset(tex: string, element: HTMLElement, displayMode: boolean): boolean {
  const source = asMeant(tex, displayMode);
  // Some environments exist only on a line of their own.
  const modes = displayMode || !source.includes("\\begin") ? [displayMode] : [false, true];
  for (const attempt of new Set([source, asText(source)])) {
    for (const displayMode of modes) {
      try {
        katex.render(attempt, element, {
          displayMode,
          strict: "ignore",
          trust,
          maxSize: 20,
          macros: { ...MACROS },
        });
        return true;
      } catch {
        // The next reading may do.
      }
    }
  }
  return false;
}

/**
 * A model means percent by `%`, which TeX takes for a comment and hides, and money by `$5`. The comma of
 * `80,000` takes no space after it. Lines get no numbers but those that it wrote.
 */
function asMeant(tex: string, displayMode: boolean): string {
  return tex
    .replace(/\\.|\$(?=\S)[^$%]*[^\s$%\\]\$(?!\d)|[%$]/gs, (found) =>
      found.length === 1 ? `\\${found}` : found,
    )
    .replace(
      /(?<=\\begin\{(?:array|tabular)\}\s*\{[^\n]{0,80})@\{(?:\\[,;:! ]|\\q?quad|\\hspace\{[^{}]*\}|\s)*\}/g,
      "",
    )
    .replace(/(?<=\\(?:begin|end)\{)(?:align|alignat|equation|gather)(?=\})/g, "$&*")
    .replace(/(?<=\d),(?=\d{3}(?!\d))/g, "{,}")
    .replace(/\\cline\{[\d -]*\}/g, "\\hline")
    .replace(/(?<=\\(?:begin|end)\{)(tabular|eqnarray|multline)\*?(?=\})/g, (_, name) => ENVIRONMENTS[name])
    .replace(/\\tag(\*?)\s*\{((?:[^{}]|\{[^{}]*\})*)\}/g, (tag, bare, text) =>
      displayMode ? tag : `\\quad\\text{${bare ? text : `(${text})`}}`,
    );
}

/** For a formula that KaTeX refused: the characters that TeX reserves may be meant as themselves. */
function asText(tex: string): string {
  const reserved = tex.includes("\\begin") ? /\\.|[$#]|_{2,}/gs : /\\.|[$#&]|_{2,}/gs;
  const escaped = (found: string) => (found[0] === "\\" ? found : found.replace(/./g, "\\$&"));
  return tex
    .replace(reserved, escaped)
    .replace(/\\text[a-z]{0,2}\{[^{}]*\}/g, (text) =>
      text.replace(/\\.|[_&]/g, escaped).replace(/\^/g, "\\textasciicircum "),
    );
}
