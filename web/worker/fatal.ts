import type { PyodideAPI } from "pyodide";

/** Tells `listener` when the interpreter dies, which settles no promise. Pyodide has no public hook for it. */
export function onFatal(pyodide: PyodideAPI, listener: (cause: unknown) => void): void {
  (pyodide as unknown as { _api: { on_fatal: typeof listener } })._api.on_fatal = listener;
}
