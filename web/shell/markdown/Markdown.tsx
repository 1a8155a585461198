/** Markdown as elements. No HTML is ever parsed from the text, so nothing in it can run or be fetched. */

import "./markdown.css";
import type { MarkedToken, Token, Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { useErrorBoundary, useMemo, useState } from "preact/hooks";
import type { ReplySlip } from "../../generated/protocol";
import { type Block, BlockReader } from "./blocks";
import { CodeBlock } from "./CodeBlock";
import { type Span, unmask } from "./formulas";
import { Inline } from "./Inline";

interface Props {
  text: string;
  /** More text may follow. */
  open: boolean;
  /** Wrong numbers to mark, in order. */
  slips?: ReplySlip[];
}

/** Text that cannot be drawn, such as a quotation nested thousands deep, is shown as it was written. */
export function Markdown(props: Props) {
  const [failure] = useErrorBoundary();
  return <div class="prose">{failure ? <p>{props.text}</p> : <Blocks {...props} />}</div>;
}

function Blocks({ text, open, slips = [] }: Props) {
  const [{ reader, drawn }] = useState(() => ({
    reader: new BlockReader(),
    drawn: new WeakMap<Block, ComponentChildren>(),
  }));
  return useMemo(() => {
    const blocks = reader.read(text, open, slips);
    // Preact skips an element that it has seen before, so a settled block costs nothing.
    const elements = blocks.map((block, at) => {
      if (!drawn.has(block))
        drawn.set(block, draw(block.token, block.spans, open && at === blocks.length - 1));
      return drawn.get(block);
    });
    return <>{elements}</>;
  }, [text, open, slips.map((slip) => slip.index).join()]);
}

function drawAll(tokens: Token[], spans: Span[], open: boolean): ComponentChildren[] {
  return tokens.map((token, at) => draw(token as MarkedToken, spans, open && at === tokens.length - 1));
}

function draw(token: MarkedToken, spans: Span[], open: boolean): ComponentChildren {
  switch (token.type) {
    case "space":
      return null;
    case "hr":
      return <hr />;
    case "heading":
      // A reply's outline must not outrank or skip the page's, so the depth sets only the size.
      return h("h2", { class: `depth-${token.depth}` }, <Inline text={token.text} spans={spans} />);
    case "code":
      return (
        <CodeBlock code={unmask(token.text, spans)} language={token.lang?.split(/\s/)[0] ?? ""} open={open} />
      );
    case "blockquote":
      return <blockquote>{drawAll(token.tokens, spans, open)}</blockquote>;
    case "list":
      return h(
        token.ordered ? "ol" : "ul",
        token.ordered ? numbering(token) : null,
        token.items.map((item, at) => (
          <li>{drawAll(item.tokens, spans, open && at === token.items.length - 1)}</li>
        )),
      );
    case "checkbox":
      return <span class="task">{token.checked ? "☑" : "☐"}</span>;
    case "table":
      return table(token, spans);
    default:
      return (
        <p>
          <Inline text={"text" in token ? token.text : token.raw} spans={spans} />
        </p>
      );
  }
}

/** A block is clipped at its edge, so the numbers need room of their own. */
function numbering({ start, items }: Tokens.List) {
  const digits = String(Number(start) + items.length - 1).length;
  return { start: Number(start), style: { paddingLeft: `calc(1.05em + ${digits}ch)` } };
}

function table(token: Tokens.Table, spans: Span[]) {
  const row = (cells: Tokens.TableCell[]) => (
    <tr>
      {cells.map(({ text, header, align }) =>
        h(
          header && text ? "th" : "td",
          { class: align },
          <Inline text={text.replace(/<br ?\/?>/g, "\n")} spans={spans} />,
        ),
      )}
    </tr>
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it
    <div class="table" tabIndex={0}>
      <table>
        <thead>{row(token.header)}</thead>
        <tbody>{token.rows.map(row)}</tbody>
      </table>
    </div>
  );
}
