import type { Token } from "markdown-it";
import type { ComponentChild } from "preact";

/** Emphasis nested deeper than this looks no different, and thousands deep it would overflow the stack. */
const DEEPEST = 24;

/** Draws the parser's flat list as a tree. What is still open at the end is closed there. */
export function nest(
  tokens: Token[],
  draw: (token: Token, children: ComponentChild[]) => ComponentChild,
): ComponentChild[] {
  const levels: { token?: Token; children: ComponentChild[] }[] = [{ children: [] }];
  const add = (child: ComponentChild) => levels[levels.length - 1].children.push(child);
  const close = () => {
    const { token, children } = levels.pop() as Required<(typeof levels)[0]>;
    add(draw(token, children));
  };
  let skipped = 0;
  for (const token of tokens) {
    if (token.nesting === 0) add(draw(token, []));
    else if (token.nesting === 1 && levels.length < DEEPEST) levels.push({ token, children: [] });
    else if (token.nesting === 1 || skipped) skipped += token.nesting;
    else if (levels.length > 1) close();
  }
  while (levels.length > 1) close();
  return levels[0].children;
}
