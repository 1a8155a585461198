// Runs the task that tools/bench/engine.py has written.
import { drive, store } from "./drive-engine.js";
import { report } from "./driver.js";

export const scenarios = {
  async engine() {
    const task = await (await fetch("/task.json", { cache: "no-store" })).json();
    await store(task);
    await report({ answers: await drive(task), quiet: true });
  },
};
