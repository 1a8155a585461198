// Downloads a model, for tools/bench/arrival.py.
import { Driver, now, report } from "./driver.js";

export const scenarios = {
  async arrival({ choice, open }) {
    const driver = new Driver(new Worker("../worker.js", { type: "module" }));
    const { total, kept = total } = await driver.ask({ type: "survey", data: choice }, "offer");
    const started = now();
    await driver.ask({ type: "load", data: choice }, ({ stage }) => stage === "opening");
    const seconds = (now() - started) / 1000;
    await report({ "download (MB)": total / 1e6, "stored (MB)": kept / 1e6, "download (s)": seconds });
    if (!open) return;
    const { dtype, path, context } = await driver.until("ready");
    const opening = (now() - started) / 1000 - seconds;
    const { output } = await driver.reply(["What is the capital of France?"], { max_new_tokens: 24 });
    await report({ "opening (s)": opening, dtype, path, context, output });
  },
};
