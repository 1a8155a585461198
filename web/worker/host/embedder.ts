// The embedding model runs in a worker of its own, which holds up no reply, and ends when it has had no work for a while.
import type { Description, Embedder, Job } from "../embedder";
import { startPackaged } from "../packaged";
import { packaged } from "../site";
import { Thread } from "../thread";

const IDLE_MS = 120_000;

let description: Description;
let thread: Thread<Embedder> | undefined;
let idle: ReturnType<typeof setTimeout> | undefined;
let last: Promise<unknown> = Promise.resolve();

export function describe(json: string, graph: Uint8Array): void {
  description = { ...JSON.parse(json), graph };
}

export function close(): void {
  thread?.close();
  thread = undefined;
}

async function opened(): Promise<Thread<Embedder>> {
  if (thread) return thread;
  const started = new Thread<Embedder>(
    packaged
      ? startPackaged(packaged, "embedder.js")
      : new Worker(new URL("../embedder.ts", import.meta.url), { type: "module" }),
  );
  thread = started;
  await started.call(({ open }) => open(description));
  return started;
}

async function run(job: Job): Promise<string | Uint8Array> {
  clearTimeout(idle);
  try {
    return await (await opened()).call<string | Uint8Array>(({ run }) => run(job));
  } catch (cause) {
    close();
    throw cause;
  } finally {
    idle = setTimeout(close, IDLE_MS);
  }
}

/** Takes a Job as JSON text, after those before it. */
export function ask(json: string): Promise<string | Uint8Array> {
  const answer = last.then(() => run(JSON.parse(json)));
  last = answer.catch(() => {});
  return answer;
}
