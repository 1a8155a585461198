// SymPy runs in a worker of its own: a check then holds up no token, and ending the worker ends the check.

export type CheckerAnswer = { verdict: string } | { error: string };

/** Starts a checker. It takes one request at a time; requests and verdicts are JSON text. */
export function start() {
  const worker = new Worker(new URL("../checker.ts", import.meta.url), { type: "module" });
  return {
    ask: (request: string) =>
      new Promise<string>((resolve, reject) => {
        worker.onmessage = ({ data }: MessageEvent<CheckerAnswer>) =>
          "verdict" in data ? resolve(data.verdict) : reject(new Error(data.error));
        worker.onerror = (event) => {
          event.preventDefault();
          reject(new Error(event.message ?? "The checker's script did not load."));
        };
        worker.postMessage(request);
      }),
    close: () => worker.terminate(),
  };
}
