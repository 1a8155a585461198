import { Cell, useCell } from "./cell";
import { on, send } from "./connection";

const ready = new Cell(false);
on("ready", () => ready.set(true));

export const useModelReady = () => useCell(ready);

export const ModelMenu = () => null;

export function ModelGate() {
  const data = Object.fromEntries(new URLSearchParams(location.search));
  return useModelReady() ? null : (
    <button type="button" class="button primary" onClick={() => send({ type: "load", data })}>
      Load model
    </button>
  );
}
