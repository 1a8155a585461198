// SymPy runs in a worker of its own: a check then holds up no token, and ending the worker ends the check.
import type { Checker } from "../checker";
import { Thread } from "../thread";

export function start() {
  const thread = new Thread<Checker>(
    new Worker(new URL("../checker.ts", import.meta.url), { type: "module" }),
  );
  return {
    ask: (request: string) => thread.call(({ check }) => check(request)),
    close: () => thread.close(),
  };
}
