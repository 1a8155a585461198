// Direct calls to PDFium, for documents/readers/pdf/bulk.py. Handles and memory are addresses.
import type { PyodideAPI } from "pyodide";

type Call = (...values: number[]) => number;

export function pdfiumCalls(pyodide: PyodideAPI) {
  const { wasmTable } = (pyodide as unknown as { _module: { wasmTable: WebAssembly.Table } })._module;
  return {
    functionAt: (address: number): Call => wasmTable.get(address),

    /** Writes four floats to `boxes` and two doubles to `origins` for each letter. */
    letterPlaces(
      getBox: Call,
      getOrigin: Call,
      letters: number,
      start: number,
      end: number,
      boxes: number,
      origins: number,
    ): void {
      for (let index = start, offset = 0; index < end; index++, offset += 16) {
        getBox(letters, index, boxes + offset);
        getOrigin(letters, index, origins + offset, origins + offset + 8);
      }
    },
  };
}
