// Has the site's reader store a folder's files, and its worker ask each of them, for tools/bench/extraction.py.
import { wrap } from "./comlink.mjs";
import { Driver, now, report, sleep } from "./driver.js";
import { Shell } from "./shell.js";

const { stored } = Shell.prototype;

/** A copy has another name, so it is another document, and its prompt starts differently. */
async function attachments(reader, names, copy) {
  const all = [];
  for (const name of names) {
    const file = await (await fetch(`/files/${encodeURIComponent(name)}`)).blob();
    const outcome = await reader.run({ name: copy ? `${copy}/${name}` : name, file });
    if (!outcome.attachment) throw new Error(JSON.stringify(outcome));
    all.push(outcome.attachment);
  }
  return all;
}

/** The chat is in view, as a user's is. With `stopAfter` milliseconds, the time is that from Stop to the end. */
async function ask(driver, fields, attachments, stopAfter) {
  const text = fields.map((field) => `- ${field}`).join("\n");
  const reading = { way: "each", files: attachments.map((each) => each.document) };
  let began = now();
  const ended = driver.until(
    ({ status, running, queued }) =>
      status === "chat_activity" && accepted && !running.length && !queued.length,
  );
  let accepted = false;
  const { chat } = await driver.ask(
    { type: "chat_send", data: { text, attachments, reading } },
    "chat_accepted",
  );
  accepted = true;
  driver.post({ type: "chat_open", data: { chat } });
  if (stopAfter) {
    await sleep(stopAfter);
    began = now();
    driver.post({ type: "chat_stop", data: { chat } });
  }
  await ended;
  const seconds = Math.max(0, now() - began) / 1000;
  const { state, failure, sources } = await stored(chat, 2);
  return { files: attachments.length, seconds, state, failure, table: sources?.table };
}

async function extraction({ choice, names, fields, copies }) {
  const driver = new Driver(new Worker("../worker.js", { type: "module" }));
  const reader = wrap(new Worker("/reader.js", { type: "module" }));
  const files = await attachments(reader, names, 0);
  await report({ ready: await driver.ask({ type: "load", data: choice }, "ready") });
  const run = async (name, ...asked) => report({ runs: [{ name, ...(await ask(driver, ...asked)) }] });
  // The first use compiles the schema and the shaders.
  await run("first use", fields[0], await attachments(reader, names.slice(0, 2), "first"));
  for (const each of fields) await run("the folder", each, files);
  await run("stop", fields[0], await attachments(reader, names, "stopped"), 1500);
  if (copies < 2) return;
  const many = [];
  for (let copy = 1; copy <= copies; copy++) many.push(...(await attachments(reader, names, copy)));
  await run("copies", fields[0], many);
}

export const scenarios = { extraction };
