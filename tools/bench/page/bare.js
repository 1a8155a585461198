// Scenarios for a worker with no shell. Each reports its figures as it goes.
import { Driver, gpuMemory, median, now, report, SCHEMA, sleep, words } from "./driver.js";

const GREEDY = { temperature: 0 };

async function open(settings, choice = {}) {
  const worker = new Worker(settings.peer ? "peer.js" : "../worker.js", { type: "module" });
  const driver = new Driver(worker, settings.options);
  const stages = {};
  const ready = await driver.ask(
    { type: "load", data: { ...settings.choice, ...choice } },
    ({ status, data }) => {
      if (status === "loading") stages[data] ??= Math.round(now());
      return status === "ready";
    },
  );
  return { driver, ready, stages };
}

/** Medians over fresh prompts of `length` tokens, after one run that is not counted. */
async function measure(driver, settings, length, options) {
  const runs = [];
  for (let run = 0; run <= settings.runs; run++) {
    const prompt = await driver.prompt(length, run);
    driver.post({ type: "reset" });
    const reply = await driver.reply([prompt], { ...options, max_new_tokens: run ? settings.tokens : 2 });
    const followUp = await driver.reply([prompt, words(4), words(8)], { ...options, max_new_tokens: 2 });
    if (run) runs.push({ ...reply, followUp: followUp.first });
  }
  return Object.fromEntries(
    ["tps", "first", "followUp"].map((key) => [key, median(runs.map((run) => run[key]))]),
  );
}

/**
 * The longest waits from `interrupt` to `complete`, and to the first token of a short reply sent at once.
 * A stop comes so many `delays` after the event `status`.
 */
async function stopTime(driver, length, status, delays) {
  const [times, next] = [[], []];
  for (const [run, delay] of delays.entries()) {
    const content = await driver.prompt(length, run);
    driver.post({ type: "reset" });
    await driver.ask({ type: "generate", data: [{ role: "user", content }] }, status);
    await sleep(delay);
    const started = now();
    await driver.ask({ type: "interrupt" }, "complete");
    times.push(now() - started);
    next.push(times.at(-1) + (await driver.reply([words(8)], { max_new_tokens: 4 })).first);
  }
  return [Math.max(...times), Math.max(...next)];
}

/** Where `other` leaves the greedy reply to `text`: how much less likely its token is there, in log-probability. */
async function gapAtParting(driver, text, tokens, other) {
  const options = { ...GREEDY, max_new_tokens: tokens, guess_ahead: false, logprobs: 20 };
  let [rest, gap] = [other, undefined];
  await driver.ask({ type: "generate", data: [{ role: "user", content: text }], options }, (event) => {
    for (const { text: token, logprob, top } of gap === undefined ? (event.logprobs ?? []) : []) {
      if (rest.startsWith(token)) rest = rest.slice(token.length);
      else gap ??= logprob - (top.find((each) => rest.startsWith(each.text)) ?? top.at(-1)).logprob;
    }
    if (gap !== undefined) driver.post({ type: "interrupt" });
    return event.status === "complete";
  });
  return gap;
}

export const scenarios = {
  async download(settings) {
    const { ready, stages } = await open(settings);
    await report({ firstLoad: now(), firstStages: stages, ready });
    // Lets the peer finish writing its cache.
    await sleep(1000);
  },

  async visit(settings) {
    const { driver, stages, ready } = await open(settings);
    const load = now();
    const { first } = await driver.reply([words(28)], { max_new_tokens: 2 });
    await report({ load: [load], visit: [load + first], stages, start: ready.notes?.start });
  },

  async speed(settings) {
    const { driver } = await open(settings);
    for (const length of settings.lengths) {
      const greedy = await measure(driver, settings, length, GREEDY);
      const sampled = settings.peer ? greedy : await measure(driver, settings, length, {});
      await report({
        [`greedy ${length}`]: greedy.tps,
        [`decode ${length}`]: sampled.tps,
        [`first ${length}`]: sampled.first,
        [`follow-up ${length}`]: sampled.followUp,
      });
    }
    await report({ gpuPeak: (await gpuMemory()).peak / 1e6 });
  },

  async long(settings) {
    const { driver } = await open(settings);
    const speeds = {};
    for (const length of [32, 1000, 2000, 3000, 4000, 5000, 6000, 7000, 8000]) {
      const prompt = await driver.prompt(length, 0);
      const runs = [];
      while (runs.length < settings.runs)
        runs.push(await driver.reply([prompt], { max_new_tokens: settings.tokens }));
      speeds[length] = median(runs.map(({ tps }) => tps));
    }
    await report({ speeds });
  },

  /** What the page's Benchmark button gives. */
  async button(settings) {
    const { driver } = await open(settings);
    await report({ button: await driver.ask({ type: "benchmark" }, "measured") });
  },

  async schema(settings) {
    const { driver } = await open(settings);
    await report({ schema: (await measure(driver, settings, 32, SCHEMA)).tps });
  },

  async stop(settings) {
    const { driver } = await open(settings);
    await measure(driver, { runs: 1, tokens: 64 }, 2048, {});
    const { first } = await measure(driver, { runs: 1, tokens: 2 }, 8000, {});
    const deep = [0.6, 0.67, 0.74, 0.81, 0.88].map((share) => share * first);
    const [stopDecode, afterDecode] = await stopTime(driver, 32, "update", [60, 143, 226, 309, 392]);
    const [stopPrefill, afterPrefill] = await stopTime(driver, 8000, "start", deep);
    await report({ "first 8000": first, stopDecode, afterDecode, stopPrefill, afterPrefill });
  },

  /** A trained model's greedy replies with guessing and without, in alternating order. */
  async guessing(settings) {
    const { driver } = await open(settings, { model: settings.trained });
    const ask = (text, guess_ahead) =>
      driver.reply([text], { ...GREEDY, max_new_tokens: settings.tokens, guess_ahead });
    await driver.reply([words(64)], { ...GREEDY, max_new_tokens: 16, guess_ahead: true });
    for (const [index, text] of settings.essays.entries()) {
      const pair = {};
      for (const guess of index % 2 ? [true, false] : [false, true]) pair[guess] = await ask(text, guess);
      const same = pair.true.output[0] === pair.false.output[0];
      const gap = same ? 0 : await gapAtParting(driver, text, settings.tokens, pair.true.output[0]);
      const { tps, numTokens } = pair.false;
      await report({ guessing: [{ numTokens, tps, gain: pair.true.tps / tps, same, gap }] });
    }
  },

  /** Greedy replies. If another build has given its own as `earlier`, also how near a tie it was where they part. */
  async same(settings) {
    const { driver } = await open(settings);
    for (const [index, question] of settings.essays.entries()) {
      const { output, numTokens } = await driver.reply([question], {
        ...GREEDY,
        max_new_tokens: settings.tokens,
      });
      const [text] = output;
      const earlier = settings.earlier?.[index] ?? text;
      const gap = text === earlier ? 0 : await gapAtParting(driver, question, settings.tokens, earlier);
      if (gap === undefined)
        throw new Error(`Reply ${index + 1} differs, but no token was found where it parts.`);
      await report({ greedy: [{ text, numTokens, same: text === earlier, gap }], quiet: true });
    }
  },

  async longest(settings) {
    const { driver, ready } = await open(settings, { context: 32768 });
    const speeds = {};
    for (const length of [32, 32, 32000]) {
      const reply = await driver.reply([await driver.prompt(length, 0)], { max_new_tokens: settings.tokens });
      Object.assign(speeds, { [`longest ${length}`]: reply.tps, [`first ${length}`]: reply.first });
    }
    const { "first 32": _, ...figures } = speeds;
    await report({ ...figures, longestContext: ready.context, gpuLongest: (await gpuMemory()).peak / 1e6 });
  },

  async plain(settings) {
    const { driver } = await open(settings, { path: "plain" });
    const plain = {};
    for (const length of [32, 8000]) {
      const reply = await driver.reply([await driver.prompt(length, 0)], { max_new_tokens: 64 });
      plain[reply.promptTokens] = { first: reply.first, tps: reply.tps };
    }
    await report({ plain });
  },

  /** Greedy answers of a trained model, to hold against native onnxruntime's. */
  async answers(settings) {
    const { driver, ready } = await open(settings, { model: settings.trained });
    const answers = [];
    for (const question of settings.questions) {
      answers.push((await driver.reply([question], { ...GREEDY, max_new_tokens: 32 })).output[0]);
    }
    await report({ answers, trained: ready });
  },
};
