/** Markdown as elements. No HTML is ever parsed from the text, so nothing in it can run or be fetched. */

import "./markdown.css";
import "./copying";
import type { Token } from "markdown-it";
import { type ComponentChild, h, type VNode } from "preact";
import { useErrorBoundary, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ReplySlip } from "../../generated/protocol";
import { SaveTable } from "../ui/SaveTable";
import { CodeBlock } from "./CodeBlock";
import { Inline } from "./Inline";
import { nest } from "./nest";
import { signOverflow } from "./overflow";
import { type Piece, PieceReader } from "./pieces";
import { withoutSlips } from "./slips";
import type { Table } from "./tables";

const RIGHT_TO_LEFT = /[\u0590-\u08FF\uFB1D-\uFDCF\uFDF0-\uFEFC]/;

interface Props {
  text: string;
  /** More text may follow. */
  open: boolean;
  /** Wrong numbers to mark, in order. */
  slips?: ReplySlip[];
}

/** Should drawing fail, the text is shown as it was written. */
export function Markdown(props: Props) {
  const [failure] = useErrorBoundary();
  return <div class="prose">{failure ? <p dir="auto">{props.text}</p> : <Pieces {...props} />}</div>;
}

function Pieces({ text, open, slips = [] }: Props) {
  const [{ reader, drawn }] = useState(() => ({
    reader: new PieceReader(),
    drawn: new WeakMap<Piece, ComponentChild>(),
  }));
  return useMemo(() => {
    // Preact skips an element that it has seen before, so a settled piece costs nothing.
    const elements = reader.read(text, open, slips).map((piece, at) => {
      if (!drawn.has(piece)) drawn.set(piece, <Blocks piece={piece} boxed={at > 0} />);
      return drawn.get(piece);
    });
    return <>{elements}</>;
  }, [text, open, slips.map((slip) => slip.index).join()]);
}

/** A box around each piece after the first spares layout and paint the blocks in it. */
function Blocks({ piece: { tokens, open, continued }, boxed }: { piece: Piece; boxed: boolean }) {
  const last = tokens.findLast((token) => token.nesting === 0);
  // Finding a direction is left out where it can be: in a block with no letters, the browser takes quadratic time.
  const dir = tokens.some((token) => RIGHT_TO_LEFT.test(openingOf(token))) ? "auto" : undefined;
  // A list or a quotation takes its direction from its paragraphs, and would skip any that had their own.
  const blocks = nest(tokens, (token, children) =>
    draw(token, children, open && token === last, token.level === 0 ? dir : undefined),
  );
  return boxed ? <div class={continued ? "piece continued" : "piece"}>{blocks}</div> : blocks;
}

function openingOf({ content, meta }: Token): string {
  return (content || String((meta as Table | null)?.rows?.[0] ?? "")).slice(0, 1000);
}

function draw(token: Token, children: ComponentChild[], open: boolean, dir?: "auto"): ComponentChild {
  switch (token.type) {
    case "inline":
      return <Inline text={token.content} open={open} />;
    case "hr":
      return <hr />;
    case "heading_open":
      // A reply's outline must not outrank or skip the page's, so the depth sets only the size.
      return h("h2", { class: `depth-${token.markup.length}`, dir }, children);
    case "fence":
    case "code_block":
      return (
        <CodeBlock
          code={withoutSlips(token.content).replace(/\n$/, "")}
          info={withoutSlips(token.info).trim()}
          open={open}
        />
      );
    case "ordered_list_open":
      return h("ol", { dir, ...numbering(children as VNode<{ value: number }>[]) }, children);
    case "list_item_open":
      // Each item keeps the number that it was given.
      return <li value={token.info ? Number(token.info) : undefined}>{children}</li>;
    case "table":
      return <TableBlock table={token.meta as unknown as Table} open={open} dir={dir} />;
    default:
      return h(token.tag, { dir }, children);
  }
}

/** A block is clipped at its edge, so the numbers need room of their own. */
function numbering(items: VNode<{ value: number }>[]) {
  const digits = items.reduce((most, item) => Math.max(most, String(item.props.value).length), 1);
  return { start: items[0].props.value, style: { paddingInlineStart: `calc(1.05em + ${digits}ch)` } };
}

function TableBlock({ table: { aligns, rows }, open, dir }: { table: Table; open: boolean; dir?: "auto" }) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => signOverflow(box.current as HTMLElement), [rows]);
  const [head, ...body] = rows.map((cells, row) => (
    <tr>
      {cells.map((text, at) =>
        h(
          row === 0 && text ? "th" : "td",
          { class: aligns[at] },
          <Inline text={text} open={open && row === rows.length - 1 && row > 0 && at === cells.length - 1} />,
        ),
      )}
    </tr>
  ));
  return (
    <>
      <div ref={box} class="table" dir={dir}>
        <table>
          <thead>{head}</thead>
          <tbody>{body}</tbody>
        </table>
      </div>
      {!open && (
        <SaveTable rows={async () => (await import("./cells")).cellsOf(box.current as HTMLElement)} />
      )}
    </>
  );
}
