// Puts the host's questions to the app's worker as stored chats, several at once, and reports every reply whole.
import { Driver, report, sleep } from "./driver.js";
import { Shell } from "./shell.js";

const { stored } = Shell.prototype;
/** "Answer now" is pressed once the thought has this many characters. */
const IMPATIENCE = 800;

class Asker {
  constructor(driver) {
    Object.assign(this, { driver, requests: 0, opening: Promise.resolve() });
  }

  /** Sends a command that starts replies, and returns when they have ended and are saved. */
  async write(type, data, whileWriting) {
    const requestId = `ask ${this.requests++}`;
    const seen = new Set();
    let chat = data.chat;
    const ended = this.driver.until((event) => {
      if (event.requestId === requestId && event.chat) {
        chat = event.chat;
        whileWriting?.(chat);
      }
      if (event.status !== "chat_activity") return false;
      const busy = [...event.running, ...event.queued, ...event.unsaved];
      for (const each of busy) seen.add(each);
      return seen.has(chat) && !busy.includes(chat);
    });
    this.driver.post({ type, requestId, data });
    await ended;
    return chat;
  }

  /** The reply in view, its tally, and all its versions. Only one chat can be in view at a time. */
  read(chat) {
    this.opening = this.opening.then(async () => {
      const open = { type: "chat_open", data: { chat } };
      const { steps } = await this.driver.ask(open, (event) => event.steps && event.chat === chat);
      const { message, versions, tally } = steps.at(-1);
      return {
        shown: message.id,
        tally,
        attempts: await Promise.all(versions.map((id) => stored(chat, id))),
      };
    });
    return this.opening;
  }

  async answerNow(chat) {
    for (;;) {
      await sleep(200);
      const { state = "queued", reasoning = "" } = (await stored(chat, 2)) ?? {};
      if (reasoning.length > IMPATIENCE || !["queued", "running"].includes(state)) break;
    }
    this.driver.post({ type: "chat_answer_now", data: { chat } });
  }

  async ask({ text, effort, options, ...job }) {
    const hurry = job.way === "answer now" ? (chat) => this.answerNow(chat) : undefined;
    const chat = await this.write("chat_send", { text, effort, settings: { options } }, hurry);
    const replies = [{ ...job, ...(await this.read(chat)) }];
    if (effort === "harder") {
      // The first attempt is the reply that Normal gives. If the vote had no need of its end, it is continued.
      if (replies[0].attempts[0].attempt.spared) await this.write("chat_continue", { chat, message: 2 });
      replies.push({ ...job, way: "normal", shown: 2, attempts: [await stored(chat, 2)] });
    }
    await report({ replies });
  }
}

export const scenarios = {
  async accuracy({ choice, rows }) {
    const asker = new Asker(new Driver(new Worker("../worker.js", { type: "module" })));
    await report({ ready: await asker.driver.ask({ type: "load", data: choice }, "ready") });
    const running = new Map();
    for (const job of await (await fetch("/asked.json")).json()) {
      const needs = job.effort === "harder" ? (job.options.attempts ?? 8) : 1;
      while (running.size && [...running.values()].reduce((sum, each) => sum + each, needs) > rows)
        await Promise.race(running.keys());
      const work = asker.ask(job).finally(() => running.delete(work));
      running.set(work, needs);
    }
    await Promise.all(running.keys());
  },
};
