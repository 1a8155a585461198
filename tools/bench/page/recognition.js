// Times text recognition in the site's reader, for tools/bench/recognition.py.
import { wrap } from "./comlink.mjs";
import { median, now, report, words } from "./driver.js";

const LINES = 36;

/** A4 at 150 dpi, turned by two degrees. Another `salt` gives lines of other lengths. */
async function scan(salt) {
  const canvas = new OffscreenCanvas(1240, 1754);
  const context = canvas.getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.fillStyle = "black";
  context.font = "23px serif";
  context.rotate((2 * Math.PI) / 180);
  const lines = Array.from({ length: LINES }, (_, line) => {
    let text = words(30, salt + line).trim();
    while (context.measureText(text).width > 1000) text = text.replace(/ \S+$/, "");
    context.fillText(text, 150, 150 + 34 * line);
    return text;
  });
  return { lines, file: await canvas.convertToBlob({ type: "image/jpeg", quality: 0.75 }) };
}

const done = (request) =>
  new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));

async function storedText(id) {
  const database = await done(indexedDB.open("tabthink-documents"));
  const { json } = await done(database.transaction("documents").objectStore("documents").get(id));
  return JSON.parse(await json.text()).sections[0].text;
}

async function recognition({ pages }) {
  const reader = wrap(new Worker("/reader.js", { type: "module" }));
  const seconds = [];
  let [right, device] = [0, ""];
  for (let page = 0; page <= pages; page++) {
    const { lines, file } = await scan(page);
    const began = now();
    const outcome = await reader.run({ name: "scan.jpg", file });
    seconds.push((now() - began) / 1000);
    if (!outcome.attachment) throw new Error(JSON.stringify(outcome));
    const read = (await storedText(outcome.attachment.document)).split("\n");
    right += lines.filter((line, at) => line === read[at]).length;
    device = outcome.device;
  }
  await report({
    device,
    cores: navigator.hardwareConcurrency,
    "first page, with loading (s)": seconds[0],
    "each further page, median (s)": median(seconds.slice(1)),
    "lines read exactly": `${right} of ${LINES * seconds.length}`,
  });
}

export const scenarios = { recognition };
