// The embedding model runs in a worker of its own, which holds up no reply, and ends when it has had no work for a while.
import type { Answer, Description, Job } from "../embedder";
import { startPackaged } from "../packaged";
import { packaged } from "../site";

const IDLE_MS = 120_000;

let description: Description;
let worker: Worker | undefined;
let idle: ReturnType<typeof setTimeout> | undefined;
let last: Promise<unknown> = Promise.resolve();
let abandon: ((cause: Error) => void) | undefined;

export function describe(json: string, graph: Uint8Array): void {
  description = { ...JSON.parse(json), graph };
}

export function close(): void {
  worker?.terminate();
  worker = undefined;
  abandon?.(new Error("The embedder was closed."));
}

function run(job: Job): Promise<string | Uint8Array> {
  clearTimeout(idle);
  if (!worker) {
    worker = packaged
      ? startPackaged(packaged, "embedder.js")
      : new Worker(new URL("../embedder.ts", import.meta.url), { type: "module" });
    worker.postMessage(description);
  }
  const running = worker;
  return new Promise<string | Uint8Array>((resolve, reject) => {
    abandon = reject;
    const fail = (cause: string) => {
      reject(new Error(cause));
      close();
    };
    running.onmessage = ({ data }: MessageEvent<Answer>) =>
      "value" in data ? resolve(data.value) : fail(data.error);
    running.onerror = (event) => {
      event.preventDefault();
      fail(event.message ?? "The embedder's script did not load.");
    };
    running.postMessage(job);
  }).finally(() => {
    idle = setTimeout(close, IDLE_MS);
  });
}

/** Takes a Job as JSON text, after those before it. */
export function ask(json: string): Promise<string | Uint8Array> {
  const answer = last.then(() => run(JSON.parse(json)));
  last = answer.catch(() => {});
  return answer;
}
