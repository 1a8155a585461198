// The real page in a frame, with rendering, saving and checking on.
import { Driver, now, sleep } from "./driver.js";

export class Shell {
  /** The chat in view and the text of its last message, as the page was told them. */
  view = {};
  /** When each kind of event, and each stage of loading, first came. */
  stages = { worker: Math.round(now()) };

  static async open({ choice: { model, hub, device, file }, options }) {
    const frame = Object.assign(document.createElement("iframe"), { width: 1200, height: 800 });
    frame.src = `../app.html?${new URLSearchParams({ model, hub, device, ...(file && { file }) })}`;
    document.body.append(frame);
    const { detail } = await new Promise((resolve) => addEventListener("worker", resolve, { once: true }));
    const shell = new Shell(frame.contentWindow, new Driver(detail, options));
    shell.ready = await shell.driver.until("ready");
    return shell;
  }

  constructor(window, driver) {
    Object.assign(this, { window, driver });
    driver.worker.addEventListener("message", ({ data }) => {
      this.stages[data.status === "loading" ? data.data : data.status] ??= Math.round(now());
      if (data.status === "chat_activity") this.busy = data.running.length + data.queued.length > 0;
      if (data.status === "chat_delta") {
        Object.assign(this.view, {
          text: this.view.text + data.reasoning + data.content,
          tokens: data.stats.tokens,
        });
      }
      if (data.status === "chat_snapshot" && data.head) {
        const { id, reasoning = "", content, stats } = data.steps.at(-1).message;
        this.view = { chat: data.chat, id, text: reasoning + content, tokens: stats?.tokens ?? 0 };
      }
    });
  }

  async show(chat) {
    const address = chat ? `#/chat/${chat}` : "#/";
    if (this.window.location.hash === address) return;
    this.window.location.hash = address;
    await (chat
      ? this.driver.until((event) => event.status === "chat_snapshot" && event.chat === chat)
      : sleep(20));
  }

  async idle() {
    while (this.busy) await this.driver.until("chat_activity");
  }

  /** Picks a file with the paper clip, and waits until it has been read. */
  async attach(name, text) {
    const { document, DataTransfer, File, Event } = this.window;
    const [input, picked] = [document.querySelector('.composer input[type="file"]'), new DataTransfer()];
    picked.items.add(new File([text], name));
    input.files = picked.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
    while (!document.querySelector(".attached .chip:not(:has(progress))")) await sleep(20);
  }

  /** Types `text`, presses Enter, and presses Stop after `tokens`. Returns the speed and the time to the first text. */
  async ask(text, tokens, { pause = 400 } = {}) {
    const box = this.window.document.querySelector("textarea");
    box.value = text;
    box.dispatchEvent(new this.window.Event("input", { bubbles: true }));
    // As a person pauses between pasting and sending.
    await sleep(pause);
    const started = now();
    box.dispatchEvent(new this.window.KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
    const first = await this.driver.until("chat_delta");
    const firstTime = now();
    // Random weights can end a reply early.
    let last = { ...first, time: firstTime };
    await this.driver.until((event) => {
      if (event.status === "chat_delta") last = { ...event, time: now() };
      return last.stats.tokens >= tokens || !this.busy;
    });
    const tps = ((last.stats.tokens - first.stats.tokens) / (last.time - firstTime)) * 1000;
    this.window.document.querySelector('[aria-label="Stop"]')?.click();
    await this.idle();
    return { tps, first: firstTime - started, firstTime };
  }

  /** A message as IndexedDB has it. */
  async stored(chat, id) {
    const result = (request) =>
      new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
    const database = await result(indexedDB.open("tabthink-chats"));
    return result(database.transaction("messages").objectStore("messages").get([chat, id])).finally(() =>
      database.close(),
    );
  }
}
