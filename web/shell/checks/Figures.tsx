import { Formula } from "../markdown/Formula";

/** Numbers as the model wrote them: typeset if they are LaTeX. */
export function Figures({ text }: { text: string }) {
  return /[\\{]/.test(text) ? <Formula span={{ kind: "inline", source: text, tex: text }} /> : text;
}
