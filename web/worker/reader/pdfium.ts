// Loops over PDFium's functions, for documents/readers/pdf/bulk.py. Functions, handles and memory are addresses.
import type { PyodideAPI } from "pyodide";

interface Module {
  wasmTable: WebAssembly.Table;
  HEAPF32: Float32Array;
}

/** FPDF_PAGEOBJ_TEXT. */
const TEXT = 1;

export function pdfiumCalls(pyodide: PyodideAPI) {
  const module = (pyodide as unknown as { _module: Module })._module;
  const at = (address: number): ((...values: number[]) => number) => module.wasmTable.get(address);
  return {
    /** Writes four floats to `boxes` and two doubles to `origins` for each letter. */
    letterPlaces(
      getBox: number,
      getOrigin: number,
      letters: number,
      start: number,
      end: number,
      boxes: number,
      origins: number,
    ): void {
      const [box, origin] = [at(getBox), at(getOrigin)];
      for (let index = start, offset = 0; index < end; index++, offset += 16) {
        box(letters, index, boxes + offset);
        origin(letters, index, origins + offset, origins + offset + 8);
      }
    },

    /** Six numbers for each object that is not text: its index, its kind and its bounds. `room` holds four floats. */
    drawnIn(
      getObject: number,
      getKind: number,
      getBounds: number,
      container: number,
      count: number,
      room: number,
    ) {
      const [object, kindOf, bounds] = [at(getObject), at(getKind), at(getBounds)];
      const found: number[] = [];
      for (let index = 0; index < count; index++) {
        const drawn = object(container, index);
        const kind = kindOf(drawn);
        if (kind !== TEXT && bounds(drawn, room, room + 4, room + 8, room + 12))
          found.push(index, kind, ...module.HEAPF32.subarray(room / 4, room / 4 + 4));
      }
      return found;
    },
  };
}
