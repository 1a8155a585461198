// dist/engine.js: runs one model for Python, a request at a time. Results are awaited apart from the work,
// so that the next step is on its way to the GPU before the last token is back.
import { CapturedEngine } from "./engine/captured";
import { GrowingEngine } from "./engine/growing";
import type { Answer, Engine, Pending, Request } from "./engine/messages";
import { openSession } from "./engine/session";

let engine: Engine;
let working: Promise<unknown> = Promise.resolve();
let answering: Promise<unknown> = Promise.resolve();

const post = (answer: Answer) => self.postMessage(JSON.stringify(answer));
const fail = (cause: unknown, lost = false) => post({ error: String(cause), lost });

async function perform(request: Request, graph: Uint8Array): Promise<Pending> {
  switch (request.op) {
    case "open": {
      const opened = await openSession(graph, request.plan, request.device, fail);
      engine =
        opened.gpu && request.plan.path === "fast"
          ? new CapturedEngine(opened, opened.gpu, request.plan)
          : new GrowingEngine(opened, request.plan);
      return { result: opened.notes };
    }
    case "prefill":
      return engine.prefill(request.ids, request.position);
    case "sample":
      return engine.sample(request.draw);
    case "step":
      await engine.feed(request.position);
      return engine.sample(request.draw);
    case "trial":
      return { result: await (engine as CapturedEngine).trial(request.position, request.steps) };
    case "use_tape":
      (engine as CapturedEngine).useTape = request.on;
      return { result: null };
    case "profile":
      return { result: await (engine as CapturedEngine).profile(request.position) };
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
