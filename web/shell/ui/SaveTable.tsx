import { strings } from "../language";
import { Icon } from "./Icon";

const t = strings({ save: "Download as CSV" }, { save: "下载为 CSV" });

/** What a spreadsheet would run as a formula, as in documents/spreadsheet.py. A plain negative number is none. */
const FORMULA = /^(?![-+]?[\d.,]+%?$)\s*[-=+@＝＋－＠]|^[\t\r]/;

const quoted = (cell: string) => `"${FORMULA.test(cell) ? "'" : ""}${cell.replaceAll('"', '""')}"`;

export function SaveTable({ rows }: { rows: () => string[][] | Promise<string[][]> }) {
  async function save() {
    const lines = (await rows()).map((row) => `${row.map(quoted).join(",")}\r\n`);
    // Without the byte order mark, Excel takes UTF-8 for a code page.
    const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv;charset=utf-8" }));
    Object.assign(document.createElement("a"), { href, download: "table.csv" }).click();
    // Some browsers read the file only once the user has said where to put it.
    setTimeout(() => URL.revokeObjectURL(href), 600_000);
  }
  // Its words are drawn by the style sheet, so that they are no part of a selection or of the reply's text.
  return (
    <button type="button" class="button small quiet save-table" aria-label={t.save} onClick={save}>
      <Icon name="download" />
    </button>
  );
}
