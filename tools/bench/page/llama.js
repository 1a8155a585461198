// The second peer: llama.cpp, through wllama, on a GGUF file of the model's shape. Its scenarios report the
// figures of Tabthink's of the same names.
import { median, now, report, words } from "./driver.js";
import { Wllama } from "./peer/wllama.js";

const SAMPLED = { temperature: 0.6, top_p: 0.95 };

/** Gives a function from a prompt to llama.cpp's own timings of the reply. */
async function open({ choice: { device }, lengths }, slots) {
  const lines = [];
  const keep = (...parts) => lines.push(parts.join(" "));
  const explained = (error) => Promise.reject(new Error(`${error}: ${lines.slice(-6).join(" | ")}`));
  const engine = new Wllama(
    { default: new URL("peer/wllama.wasm", location.href).href },
    { logger: { debug: keep, log: keep, warn: keep, error: keep } },
  );
  const file = await (await fetch("/twin.gguf")).blob();
  const cores = crossOriginIsolated ? navigator.hardwareConcurrency : 1;
  const options = {
    n_ctx: Math.max(8192, 2 * Math.max(...lengths)),
    n_parallel: slots,
    n_gpu_layers: device === "webgpu" ? 999 : 0,
    // As many as Tabthink takes.
    n_threads: Math.min(cores, Math.max(4, cores >> 1), 8),
  };
  await engine.loadModel([file], options).catch(explained);
  const log = lines.filter((line) => /offloaded|adapter|flash.att/i.test(line)).slice(0, 6);
  await report({ setup: { threads: engine.getNumThreads(), log } });
  return async (prompt, max_tokens, sampling) => {
    const request = { prompt, max_tokens, ignore_eos: true, cache_prompt: false, ...sampling };
    return (await engine.createCompletion(request).catch(explained)).timings;
  };
}

export const scenarios = {
  async speed(settings) {
    const complete = await open(settings, 1);
    for (const length of settings.lengths) {
      await complete(words(length, 17), 2, SAMPLED);
      for (const [name, sampling] of Object.entries({ greedy: { temperature: 0 }, decode: SAMPLED })) {
        const runs = [];
        for (let run = 0; run < settings.runs; run++)
          runs.push(await complete(words(length, run), settings.tokens, sampling));
        await report({
          [`${name} ${length}`]: median(runs.map((run) => run.predicted_per_second)),
          [`first ${length}`]: median(runs.map((run) => run.prompt_ms)),
        });
      }
    }
  },

  /** Tokens a second in all, from sending to the end of the last reply. */
  async together(settings) {
    const complete = await open(settings, 8);
    for (const count of [1, 4, 8]) {
      const runs = [];
      for (let run = 0; run <= settings.runs; run++) {
        const started = now();
        const replies = await Promise.all(
          Array.from({ length: count }, (_, at) =>
            complete(words(32, at + run), run ? settings.tokens : 4, SAMPLED),
          ),
        );
        const tokens = replies.reduce((sum, reply) => sum + reply.predicted_n, 0);
        if (run) runs.push((tokens / (now() - started)) * 1000);
      }
      await report({ [`together ${count}`]: median(runs) });
    }
  },
};
