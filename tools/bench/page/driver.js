// Drives a worker through the public messages, and times what comes back.
export const now = () => performance.now();
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
export const report = (figures) => fetch("/report", { method: "POST", body: JSON.stringify(figures) });

const WORDS = "the of and to is in that it for we so what first then let answer think number".split(" ");

/** Words of one token each. Another `salt` gives a text with another start. */
export const words = (count, salt = 0) =>
  Array.from(
    { length: count },
    (_, index) => ` ${WORDS[(salt + ((index * index) % 101)) % WORDS.length]}`,
  ).join("");

/** Options that hold the whole of a long reply to a schema. */
export const SCHEMA = {
  thinking_budget: 0,
  response_format: {
    type: "json_schema",
    json_schema: {
      name: "people",
      schema: {
        type: "array",
        minItems: 100,
        items: {
          type: "object",
          properties: { name: { type: "string" }, age: { type: "integer" }, member: { type: "boolean" } },
          required: ["name", "age", "member"],
          additionalProperties: false,
        },
      },
    },
  },
};

export function gpuMemory() {
  const channel = new BroadcastChannel("bench-gpu");
  channel.postMessage(null);
  const answered = new Promise((resolve) => channel.addEventListener("message", ({ data }) => resolve(data)));
  // On the CPU, nothing answers.
  const none = sleep(2000).then(() => ({ bytes: 0, peak: 0 }));
  return Promise.race([answered, none]).finally(() => channel.close());
}

/** `message`, with `options` where it has none of its own. */
function withOptions(message, options) {
  const { type, data } = message;
  if (type === "generate") return { ...message, options: { ...options, ...message.options } };
  if (type !== "chat_send") return message;
  const settings = { ...data.settings, options: { ...options, ...data.settings?.options } };
  return { ...message, data: { ...data, settings } };
}

export class Driver {
  /** `options` go with every request for a reply, also with those that the app's own page sends. */
  constructor(worker, options) {
    this.worker = worker;
    const post = worker.postMessage.bind(worker);
    if (options) worker.postMessage = (message) => post(withOptions(message, options));
  }

  post(message) {
    this.worker.postMessage(message);
  }

  /** The next event for which `wanted` (a status, or a function) holds. Rejects on an error. */
  until(wanted) {
    return new Promise((resolve, reject) => {
      const listen = ({ data }) => {
        // The page always checks for WebGPU, which a run on wasm does without.
        if (data.status === "error" && data.command !== "check") reject(new Error(JSON.stringify(data)));
        else if (wanted === data.status || wanted.call?.(null, data)) resolve(data);
        else return;
        this.worker.removeEventListener("message", listen);
      };
      this.worker.addEventListener("message", listen);
    });
  }

  ask(message, status) {
    this.post(message);
    return this.until(status);
  }

  /** A reply to user and assistant `texts` in turn: its speed, and the milliseconds to its first token. */
  async reply(texts, options) {
    const data = texts.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content }));
    const updates = [];
    const started = now();
    const complete = await this.ask({ type: "generate", data, options }, ({ status, numTokens }) => {
      if (status === "update") updates.push({ time: now(), numTokens });
      return status === "complete";
    });
    const [first, last] = [updates[0], updates.at(-1)];
    const tps = first && ((last.numTokens - first.numTokens) / (last.time - first.time)) * 1000;
    return { ...complete, tps, first: (first?.time ?? now()) - started };
  }

  /** A user message that makes a prompt of `length` tokens. */
  async prompt(length, salt) {
    this.overhead ??= (await this.reply([words(4)], { max_new_tokens: 1 })).promptTokens - 4;
    return words(Math.max(1, length - this.overhead), salt);
  }
}
