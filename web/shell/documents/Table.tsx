import { useLayoutEffect, useRef } from "preact/hooks";
import type { Citation, FileTable, TableCell, TableRow } from "../../generated/protocol";
import { signOverflow } from "../markdown/overflow";
import { Icon } from "../ui/Icon";
import { SaveTable } from "../ui/SaveTable";
import { t } from "./strings";

type Open = (place: { id: string; name: string; citation?: Citation; note?: string }) => void;

const isDoubtful = ({ state }: TableCell) => state === "unquoted" || state === "unsupported";

/** A row for each file. It fills as the files are asked. */
export function Table({ table, live, onOpen }: { table: FileTable; live: boolean; onOpen: Open }) {
  const { fields, rows } = table;
  const box = useRef<HTMLDivElement>(null);
  const done = rows.filter((row) => row.cells).length;
  const doubtful = rows.flatMap((row) => row.cells ?? []).filter(isDoubtful).length;
  useLayoutEffect(() => signOverflow(box.current as HTMLElement), [done]);
  return (
    <div class="file-table">
      {(live || done < rows.length) && (
        <p class="note" role="status">
          {live && <progress value={done} max={rows.length} aria-hidden />}
          {t.asked(done, rows.length)}
        </p>
      )}
      <div ref={box} class="table">
        <table>
          <thead>
            <tr>
              {[t.file, ...fields].map((field) => (
                <th scope="col">{field}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={row.document}>
                <th scope="row">{row.name}</th>
                {row.cells?.map((cell) => <Cell cell={cell} row={row} onOpen={onOpen} />) ?? (
                  <td class="empty" colSpan={fields.length}>
                    {live ? "…" : t.notAsked}
                  </td>
                )}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {doubtful > 0 && <p class="notice warning">{t.doubtful(doubtful)}</p>}
      {done > 0 && <SaveTable rows={() => rowsOf(table)} />}
    </div>
  );
}

function Cell({ cell, row, onOpen }: { cell: TableCell; row: TableRow; onOpen: Open }) {
  const { state, value, quotation, citation } = cell;
  if (state !== "found" && !isDoubtful(cell)) return <td class="empty">{t.states[state]}</td>;
  const note = isDoubtful(cell) ? t.said(t.states[state], value, quotation) : undefined;
  return (
    <td>
      <button
        type="button"
        class={note && "doubtful"}
        aria-haspopup="dialog"
        title={note ?? quotation}
        onClick={() => onOpen({ id: row.document, name: row.name, citation, note })}
      >
        <span dir="auto">{value}</span> {citation?.page && <small>{t.shortPage(citation.page)}</small>}
        {note && (
          <small class="badge warning">
            <Icon name="alert" />
            {t.unverified}
          </small>
        )}
      </button>
    </td>
  );
}

/** The values come first, and then their pages and quotations, as from `tabthink extract`. */
function rowsOf({ fields, rows }: FileTable): string[][] {
  const worded = (cell: TableCell) =>
    isDoubtful(cell) ? `${cell.value} [${t.states[cell.state]}]` : cell.value || t.states[cell.state];
  return [
    [t.file, ...fields, ...t.columns.flatMap((column) => fields.map((field) => `${field}: ${column}`))],
    ...rows.map(({ name, cells }) => [
      name,
      ...fields.map((_, at) => (cells ? worded(cells[at]) : t.notAsked)),
      ...fields.map((_, at) => String(cells?.[at].citation?.page ?? "")),
      ...fields.map((_, at) => cells?.[at].quotation ?? ""),
    ]),
  ];
}
