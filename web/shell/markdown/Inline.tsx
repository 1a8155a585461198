import type { Token } from "markdown-it";
import { type ComponentChild, type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { Slip, slipInTex } from "../checks/Slip";
import { forbidden } from "../privacy/state";
import { Formula } from "./Formula";
import type { Span } from "./formulas";
import { nest } from "./nest";
import { inlineTokens } from "./parser";
import { SLIP, withoutSlips } from "./slips";
import { Text } from "./Text";

/** With `open`, the text is still growing. */
export function Inline({ text, open }: { text: string; open: boolean }) {
  return useMemo(() => <>{nest(inlineTokens(text, open), draw)}</>, [text, open]);
}

function draw(token: Token, children: ComponentChild[]): ComponentChild {
  switch (token.type) {
    case "strong_open":
    case "em_open":
      return h(token.tag, null, children);
    case "s_open":
      return <del>{children}</del>;
    case "code_inline":
      return <code dir="ltr">{withoutSlips(token.content)}</code>;
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "link_open":
      return link(token, "href", children);
    // Fetching a picture would tell its host that this was read, and perhaps what was said.
    case "image":
      return link(token, "src", words(token.content || String(token.attrGet("src"))));
    case "formula": {
      const span = token.meta?.span as Span;
      const tex = span.tex.replace(SLIP, (_, written, right) => slipInTex({ written, right }));
      return <Formula span={{ ...span, tex }} />;
    }
    default:
      return words(token.content);
  }
}

function link(token: Token, attribute: string, children: ComponentChild[]) {
  const [href, title] = [String(token.attrGet(attribute)), token.attrGet("title")];
  // As in `handlers[0]()`.
  if (!href) return [token.type === "image" ? "![" : "[", children, "]()"];
  return (
    <Link href={href}>
      {children}
      {title && ` (${title})`}
    </Link>
  );
}

/** While the network is forbidden it is no link at all, since a browser may connect as soon as one is pointed at. */
function Link({ href, children }: { href: string; children: ComponentChildren }) {
  if (forbidden.value) return <u title={href}>{children}</u>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

function words(text: string): ComponentChild[] {
  return text.split(SLIP).map((part, at, parts) => {
    if (at % 3 === 0) return part && <Text text={withoutSlips(part)} />;
    return at % 3 === 1 && <Slip slip={{ written: part, right: parts[at + 1] }} />;
  });
}
