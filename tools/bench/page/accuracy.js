// Asks a bare worker each question that the host serves, in each way, and reports the replies.
import { Driver, report } from "./driver.js";

export const scenarios = {
  async accuracy({ choice }) {
    const driver = new Driver(new Worker("../worker.js", { type: "module" }));
    await report({ ready: await driver.ask({ type: "load", data: choice }, "ready") });
    for (const { question, options } of await (await fetch("/asked.json")).json()) {
      let answer = "";
      const generate = { type: "generate", data: [{ role: "user", content: question }], options };
      const end = await driver.ask(generate, ({ status, state, output }) => {
        if (status === "update" && state === "answering") answer += output;
        return status === "complete";
      });
      const tokens = end.spentTokens ?? end.numTokens;
      await report({ replies: [{ answer, reason: end.reason, tokens, votes: end.consensus?.votes }] });
    }
  },
};
