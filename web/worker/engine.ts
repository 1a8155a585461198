// dist/engine.js: runs one model for Python, a request at a time. Results are awaited apart from the work,
// so that the next step is on its way to the GPU before the last token is back.
import { FixedEngine } from "./engine/fixed";
import { GrowingEngine } from "./engine/growing";
import type { Answer, Engine, Pending, Request } from "./engine/messages";
import { openSession } from "./engine/session";

let engine: Engine;
let maxChunk: number;
let working: Promise<unknown> = Promise.resolve();
let answering: Promise<unknown> = Promise.resolve();

const post = (answer: Answer) => self.postMessage(JSON.stringify(answer));
const fail = (cause: unknown, lost = false) => post({ error: String(cause), lost });

async function prefill(ids: number[], position: number): Promise<Pending> {
  const pending = await engine.prefill(ids.slice(0, maxChunk), position);
  return ids.length > maxChunk ? prefill(ids.slice(maxChunk), position + maxChunk) : pending;
}

async function perform(request: Request, graph: Uint8Array): Promise<Pending> {
  switch (request.op) {
    case "open": {
      const started = performance.now();
      const opened = await openSession(graph, request.plan, request.device, fail);
      const sessionMade = performance.now();
      maxChunk = opened.maxChunk;
      engine =
        opened.gpu && request.plan.path === "fast"
          ? await FixedEngine.open(opened, opened.gpu, request.plan)
          : new GrowingEngine(opened, request.plan);
      const [session, weights] = [sessionMade - started, performance.now() - sessionMade].map(Math.round);
      return {
        result: { ...opened.notes, start: `${session} ms for the session, ${weights} ms for buffers` },
      };
    }
    case "prefill":
      return prefill(request.ids, request.position);
    case "sample":
      return engine.sample(request.draw);
    case "step":
      await engine.feed(request.position);
      return engine.sample(request.draw);
    case "trial":
      return { result: await (engine as FixedEngine).trial(request.token, request.position, request.steps) };
    case "use_kernels":
      (engine as FixedEngine).useKernels = request.on;
      return { result: null };
    case "profile":
      return { result: await (engine as FixedEngine).profile(request.position) };
  }
}

self.onmessage = ({ data }: MessageEvent<{ request: string; graph: Uint8Array }>) => {
  const work = working.then(() => perform(JSON.parse(data.request), data.graph));
  working = work;
  // A lost device makes reads fail before it says that it is lost: give it a moment to say so.
  answering = answering
    .then(async () => post({ value: await (await work).result }))
    .catch((cause) => setTimeout(fail, 100, cause) && new Promise(() => {}));
};
