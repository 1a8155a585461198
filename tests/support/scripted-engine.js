// Stands in for dist/engine.js and says given texts, as scripted.py does. The fixture puts `SCRIPT` ahead of this.
const { scripts, table, delay, faults } = self.SCRIPT;
const bytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));
const encoded = scripts.map(([key, text]) => [bytes(key), Array.from(text, bytes).join("")]);
const ids = new Map(table.map((text, id) => [text, id]));
const after = (text, mark) => text.slice(text.lastIndexOf(bytes(mark)) + bytes(mark).length);
let text = "";
const ends = [0];
let token = 0;
let picked = 0;
let due = 0;

function feed(fed, position) {
  text = text.slice(0, ends[position]);
  ends.length = position + 1;
  for (const id of fed) {
    text += table[id];
    ends.push(text.length);
  }
}

async function pick() {
  const start = text.lastIndexOf(bytes("<｜Assistant｜>"));
  if (start < 0) return { value: 0 };
  due = Math.max(due, performance.now() - 4 * delay) + delay;
  if (due > performance.now()) await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
  // The server gives each fault once, so an engine that is started again is healthy.
  if (picked in faults && (await fetch(`fault/${picked}`, { cache: "no-store" })).ok) {
    const fault = faults[picked++];
    return fault === "hang" ? new Promise(() => {}) : fault;
  }
  picked++;
  const question = after(text.slice(0, start), "<｜User｜>");
  let script = encoded.find(([key]) => question.includes(key))[1];
  let said = after(text, "<｜Assistant｜>").replace(/^<think>\n/, "");
  if (said.includes("</think>")) {
    [said, script] = [said, script].map((part) => after(part, "</think>").replace(/^\n+/, ""));
  }
  let rest = script.slice(said.length, said.length + 40) || bytes("<｜end▁of▁sentence｜>");
  while (!ids.has(rest)) rest = rest.slice(0, -1);
  token = ids.get(rest);
  return { value: token };
}

function answer({ op, ids: fed, position }) {
  if (op === "prefill") feed(fed, position);
  if (op === "step") feed([token], position);
  return op === "step" || op === "sample" ? pick() : { value: { start: "" } };
}

let queue = Promise.resolve();
self.onmessage = ({ data }) => {
  queue = queue.then(async () => self.postMessage(JSON.stringify(await answer(JSON.parse(data.request)))));
};
