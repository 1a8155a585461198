import type { MarkedToken, Token } from "marked";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { Slip } from "../checks/Slip";
import { inlineTokens } from "./blocks";
import { Formula } from "./Formula";
import { MARK, type Span, unmask } from "./formulas";
import { Text } from "./Text";

const WRAPPERS = { strong: "strong", em: "em", del: "del" } as const;

export function Inline({ text, spans }: { text: string; spans: Span[] }) {
  // Marks are numbered anew on every reading, so only the source tells whether anything changed.
  const source = text.replace(MARK, (_, index) => JSON.stringify(spans[index]));
  return useMemo(() => <>{draw(inlineTokens(text), spans)}</>, [source]);
}

function draw(tokens: Token[], spans: Span[]): ComponentChildren[] {
  return (tokens as MarkedToken[]).map((token) => {
    switch (token.type) {
      case "strong":
      case "em":
      case "del": {
        const Wrapper = WRAPPERS[token.type];
        return <Wrapper>{draw(token.tokens, spans)}</Wrapper>;
      }
      case "codespan":
        return <code>{unmask(token.text, spans)}</code>;
      case "br":
        return <br />;
      case "link":
        return link(unmask(token.href, spans), draw(token.tokens, spans));
      // Fetching a picture would tell its host that this was read, and perhaps what was said.
      case "image":
        return link(unmask(token.href, spans), words(token.text || token.href, spans));
      case "escape":
        return token.text;
      default:
        return words(token.raw, spans);
    }
  });
}

function link(href: string, children: ComponentChildren) {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

function words(text: string, spans: Span[]): ComponentChildren[] {
  return text.split(MARK).map((part, at) => {
    if (at % 2 === 0) return part && <Text text={part.replace(/&#?\w+;/g, character)} />;
    const span = spans[Number(part)];
    if (span.slip) return <Slip slip={span.slip} />;
    if (span.kind === "pending") return null;
    return span.kind === "literal" ? span.source : <Formula span={span} />;
  });
}

function character(entity: string): string {
  return new DOMParser().parseFromString(entity, "text/html").body.textContent || " ";
}
