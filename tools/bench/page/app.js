// The speed of the whole app.
import { gpuMemory, median, now, report, sleep, words } from "./driver.js";
import { Shell } from "./shell.js";

export const scenarios = {
  /** As for the peer, the message is sent as soon as the model is ready. */
  async return(settings) {
    const shell = await Shell.open(settings);
    const { firstTime } = await shell.ask(words(28), 8, { pause: 0 });
    await report({ appVisit: [firstTime], appStages: shell.stages, appStart: shell.ready.notes.start });
  },

  /** A trained model calls a tool, and answers from its result, in the page's own worker. */
  async tool(settings) {
    const { driver, ready } = await Shell.open(settings);
    const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
    const weather = { name: "get_weather", description: "The weather in a city now.", parameters };
    const options = {
      temperature: 0,
      max_new_tokens: 1500,
      tools: [{ type: "function", function: weather }],
    };
    const turns = [{ role: "user", content: "How warm is it in Oslo right now?" }];
    const { output, toolCalls } = await driver.ask({ type: "generate", data: turns, options }, "complete");
    turns.push({ role: "assistant", tool_calls: toolCalls }, { role: "tool", content: '{"celsius": -13}' });
    const answer = toolCalls && (await driver.ask({ type: "generate", data: turns, options }, "complete"));
    await report({ tool: { decode: ready.notes.decode, output, toolCalls, answer: answer?.output } });
  },

  /** How long the device takes to time its layouts, and the speeds before and after. */
  async tuning(settings) {
    const shell = await Shell.open(settings);
    const speeds = async () => {
      const runs = [];
      for (let run = 0; run < settings.runs; run++) {
        await shell.show();
        runs.push(await shell.ask(words(2043, Math.round(now())), settings.tokens));
      }
      return { tps: median(runs.map(({ tps }) => tps)), first: median(runs.map(({ first }) => first)) };
    };
    const [before, started] = [await speeds(), now()];
    let { notes } = shell.ready;
    while (!notes.layouts) {
      await sleep(1000);
      ({ notes } = await shell.driver.ask({ type: "load", data: settings.choice }, "ready"));
    }
    const seconds = (now() - started) / 1000;
    await report({ tuning: { before, seconds, layouts: notes.layouts, after: await speeds() } });
  },

  async app(settings) {
    const shell = await Shell.open(settings);
    await report({ gpuLoaded: (await gpuMemory()).bytes / 1e6, notes: shell.ready.notes });
    for (const length of settings.lengths.toSorted((a, b) => b - a)) {
      const runs = [];
      for (let run = 0; run <= settings.runs; run++) {
        await shell.show();
        const reply = await shell.ask(words(length - 5, run), settings.tokens);
        runs.push({ ...reply, followUp: (await shell.ask(words(8), 8)).first });
        // Before there are other chats, whose caches would be kept too.
        if (length === 2048 && !run) await report({ gpuApp: (await gpuMemory()).peak / 1e6 });
      }
      // As for the bare worker, the first run is not counted.
      const middle = (key) => median(runs.slice(1).map((run) => run[key]));
      await report({
        stepBytes: Number(shell.ready.notes.step?.replace(/\D/g, "")),
        [`app ${length}`]: middle("tps"),
        [`appFirst ${length}`]: middle("first"),
        [`appFollowUp ${length}`]: middle("followUp"),
      });
    }
  },
};
