// Scenarios for several replies at once, in the whole app: each reply is a chat, and the last is in view.
import { Driver, gpuMemory, median, now, report, sleep, words } from "./driver.js";
import { Shell } from "./shell.js";

let requests = 0;

/** Starts a chat, and gives its id. */
async function start(shell, text, options, effort) {
  const requestId = `bench ${requests++}`;
  const send = { type: "chat_send", requestId, data: { text, effort, settings: { options } } };
  return (await shell.driver.ask(send, (event) => event.requestId === requestId && event.chat)).chat;
}

/** Tokens a second in all, from sending to the end of the last reply. */
async function speed(shell, texts, tokens) {
  const started = now();
  const chats = await Promise.all(texts.map((text) => start(shell, text, { max_new_tokens: tokens })));
  await shell.show(chats.at(-1));
  await shell.idle();
  const seconds = (now() - started) / 1000;
  const replies = await Promise.all(chats.map((chat) => shell.stored(chat, 2)));
  return replies.reduce((sum, { stats }) => sum + stats.tokens, 0) / seconds;
}

/** The seconds of one chat's reply at `effort`, and how many attempts it had. */
async function effortTime(shell, text, tokens, effort) {
  const started = now();
  await shell.show(await start(shell, text, { max_new_tokens: tokens }, effort));
  await shell.idle();
  const seconds = (now() - started) / 1000;
  const { steps } = await shell.driver.ask(
    { type: "chat_open", data: { chat: shell.view.chat } },
    "chat_snapshot",
  );
  return { seconds, attempts: steps.at(-1).versions.length };
}

/** A seeded generator of numbers in [0, 1). */
function randoms(seed) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

export const scenarios = {
  async together(settings) {
    const shell = await Shell.open(settings);
    // The kernels for several rows compile when they are first wanted.
    await speed(shell, [words(9), words(9, 1)], 8);
    await sleep(3000);
    for (const count of settings.counts) {
      const runs = [];
      for (let run = 0; run < settings.runs; run++) {
        const texts = Array.from({ length: count }, (_, index) => words(27, index + run));
        runs.push(await speed(shell, texts, settings.long_tokens));
      }
      await report({ [`together ${count}`]: median(runs) });
    }
  },

  async forks(settings) {
    const shell = await Shell.open(settings);
    const before = (await gpuMemory()).bytes;
    const forks = await speed(shell, Array(8).fill(words(2043)), settings.long_tokens);
    await report({ forks, forksAdd: ((await gpuMemory()).bytes - before) / 1e6 });
    const ratios = [];
    for (let run = 0; run < settings.runs; run++) {
      const one = await effortTime(shell, words(27, run), settings.long_tokens, "normal");
      const several = await effortTime(shell, words(28, run), settings.long_tokens, "harder");
      ratios.push(several.seconds / one.seconds);
      await report({ attempts: [several.attempts] });
    }
    await report({ attemptsTime: median(ratios) });
  },

  /** A trained model's greedy replies alone, and among seven others that start and stop at random. */
  async among(settings) {
    const choice = { ...settings.choice, model: settings.trained };
    // The page would wait for a click before it downloads a model.
    const loader = new Driver(new Worker("../worker.js", { type: "module" }));
    await loader.ask({ type: "load", data: choice }, "ready");
    loader.worker.terminate();
    const shell = await Shell.open({ ...settings, choice });
    const random = randoms(7);
    const greedy = async (text) => {
      const chat = await start(shell, text, { temperature: 0, max_new_tokens: 128 });
      await shell.driver.until(
        ({ status, running }) => status === "chat_activity" && !running.includes(chat),
      );
      return (await shell.stored(chat, 2)).content;
    };
    const pairs = [];
    for (const question of settings.essays) pairs.push([await greedy(question)]);

    let going = true;
    const others = Array.from({ length: 7 }, async (_, index) => {
      while (going) {
        await sleep(60 * random());
        const text = `Write a long story about ${words(1 + Math.floor(200 * random()), index)}.`;
        const chat = await start(shell, text, { temperature: 1 });
        await sleep(600 * random());
        shell.driver.post({ type: "chat_stop", data: { chat } });
      }
    });
    await sleep(2000);
    for (const [index, question] of settings.essays.entries()) pairs[index].push(await greedy(question));
    going = false;
    await Promise.all(others);
    await report({ among: pairs });
  },
};
