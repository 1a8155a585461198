// Stands in for dist/engine.js and says given texts, as scripted.py does. The fixture puts `SCRIPT` ahead of this.
const { scripts, table, delay, faults } = self.SCRIPT;
const bytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));
const encoded = scripts.map(([key, text]) => [
  bytes(key),
  [text].flat().map((each) => Array.from(each, bytes).join("")),
]);
const ids = new Map(table.map((text, id) => [text, id]));
const after = (text, mark) => text.slice(text.lastIndexOf(bytes(mark)) + bytes(mark).length);
const slots = new Map();
const PICKED = -1;
/** What the trials at a model's start need to hear. */
const FIXED_ANSWERS = {
  open: { start: "", prompts: "chunk" },
  grow: true,
  compare_samplers: [[], []],
  logits: [1],
  streams: [[1]],
  compile: "it is scripted",
};
const lastPicks = new Map();
let picked = 0;
let due = 0;

/** Gives the slot the first `position` tokens of `source` and then `fed`, and returns its text. */
function feed(slot, source, position, fed) {
  const { text = "", ends = [0] } = slots.get(source) ?? {};
  const held = { text: text.slice(0, ends[position]), ends: slot === source ? ends : [...ends] };
  held.ends.length = position + 1;
  for (const id of fed) {
    held.text += table[id];
    held.ends.push(held.text.length);
  }
  slots.set(slot, held);
  return held.text;
}

async function pick(slot, text) {
  const start = text.lastIndexOf(bytes("<｜Assistant｜>"));
  if (start < 0) return { value: [0] };
  due = Math.max(due, performance.now() - 4 * delay) + delay;
  if (due > performance.now()) await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
  // The server gives each fault once, so an engine that is started again is healthy.
  if (picked in faults && (await fetch(`fault/${picked}`, { cache: "no-store" })).ok) {
    const fault = faults[picked++];
    return fault === "hang" ? new Promise(() => {}) : fault;
  }
  picked++;
  const question = after(text.slice(0, start), "<｜User｜>");
  // Of a list of texts, each slot says its own.
  const texts = encoded.find(([key]) => question.includes(key))[1];
  let script = texts[slot % texts.length];
  let said = after(text, "<｜Assistant｜>").replace(/^<think>\n/, "");
  if (said.includes("</think>")) {
    [said, script] = [said, script].map((part) => after(part, "</think>").replace(/^\n+/, ""));
  }
  let rest = script.slice(said.length, said.length + 40) || bytes("<｜end▁of▁sentence｜>");
  while (!ids.has(rest)) rest = rest.slice(0, -1);
  return { value: [ids.get(rest)] };
}

/** The token that a mask allows, if it allows only one. */
function forced(mask) {
  const allowed = table.map((_, id) => id).filter((id) => (mask[id >> 3] >> (id & 7)) & 1);
  return allowed.length === 1 ? { value: allowed } : {};
}

async function answer({ op, slot, source, length, ids: fed, position, rows }, masks) {
  if (op === "arrange") feed(slot, source, length, []);
  if (op === "prefill") feed(slot, slot, position, fed);
  if (op === "step") {
    const picks = [];
    for (const [index, row] of rows.entries()) {
      const token = row.token === PICKED ? lastPicks.get(row.slot) : row.token;
      // After a wrong guess, the pick is of no use, and counts for no fault.
      if (index && token !== picks.at(-1)) return { value: picks };
      const said = await pick(row.slot, feed(row.slot, row.slot, row.position, [token]));
      const answered = { ...said, ...(masks?.[index] && forced(masks[index])) };
      if (!answered.value) return answered;
      lastPicks.set(row.slot, answered.value[0]);
      picks.push(answered.value[0]);
    }
    return { value: picks };
  }
  return { value: FIXED_ANSWERS[op] };
}

let queue = Promise.resolve();
self.onmessage = ({ data }) => {
  const request = JSON.parse(data.request);
  queue = queue.then(async () => {
    const answered = await answer(request, data.buffers);
    if ("id" in request) self.postMessage(JSON.stringify({ id: request.id, ...answered }));
  });
};
