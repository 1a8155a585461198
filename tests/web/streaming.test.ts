// Drawing a reply as it grows never hides or changes what was written.
import { expect, test } from "vitest";
import { missing, Reply } from "./drawing";
import { Writer } from "./writer";

test.each([...Array(60).keys()])("every letter and digit shows, whole or streamed: seed %i", (seed) => {
  const [sloppy, long] = [seed % 2 === 1, seed % 30 < 2];
  const writer = new Writer(seed, sloppy);
  const text = `${writer.reply(long ? 80 : 5)}\n\nEnd.`;
  const whole = new Reply(text).shown();
  expect(missing(text, whole), text).toEqual([]);

  const reply = new Reply("", true);
  for (const part of writer.split(text, long ? 60 : 16)) reply.add(part);
  const growing = reply.shown();
  expect(reply.draw(false).shown(), text).toBe(whole);
  if (sloppy) return;
  expect(growing, text).toBe(whole);
  for (const [product] of text.matchAll(/\d+\*\d+\*\d+|[a-z]\*[a-z]\*[a-z]|π\*.²\*-|[a-z]\*\*\d/g))
    expect(whole.replaceAll("∗", "*"), text).toContain(product);
});

const repeat = (count: number, part: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => part(at)).join("");

test.each([
  ["table", `| n | square |\n|-|-|\n${repeat(1000, (n) => `| ${n} | ${n * n} |\n`)}`],
  ["list", repeat(999, (n) => `${n + 1}. item ${n + 1}\n`)],
  ["block of code", `\`\`\`\n${repeat(800, (n) => `value = ${n}*2*3\n`)}\`\`\`\n`],
  ["paragraph", repeat(800, (n) => `line ${n} of many\r\n`)],
  ["line", repeat(800, (n) => `word ${n} of so many `)],
  ["quotation", repeat(800, (n) => `> line ${n} of many\n>\n`)],
])("a long %s grows in parts and ends whole", (_, text) => {
  const ending = "\n\nAnd then some more words follow.";
  const reply = new Reply("", true);
  for (const [part] of text.matchAll(/.{1,397}/gs)) reply.add(part);
  expect(reply.all(".continued")).not.toHaveLength(0);
  expect(missing(text, reply.shown())).toEqual([]);
  expect(reply.add(ending).prose.innerHTML).toBe(new Reply(text + ending).prose.innerHTML);
});

test("a slip that is found late is marked in a settled piece", () => {
  const text = `${"Some words.\r\n\r\n".repeat(300)}So 6 × 7 = 41.\n\n${"More words.\n\n".repeat(400)}`;
  const index = text.indexOf("41");
  const reply = new Reply(text, true).draw(true, [
    { phase: "answering", index, expression: "", written: "41", right: "42" },
  ]);
  expect(reply.all(".slip").map((slip) => slip.closest("p")?.textContent)).toEqual(["So 6 × 7 = 41 42."]);
  expect(reply.all("p")).toHaveLength(701);
});

test("marks and bars never flash", () => {
  const text = [
    "So **bold *and* more** or *this* and ~~that~~.\n\n| a | **b** |\n|:--|--:|\n| 1 | **2** |\n\n",
    "## Next\nCompare:\n| c | d |\n| - | - |\n| 3 | 4 |\n\n- **答案：**是",
  ].join("");
  const reply = new Reply("", true);
  const frames = [...text].map((character) => reply.add(character).shown());
  expect(frames.filter((frame) => /[*|~#-]/.test(frame))).toEqual([]);
  expect(frames).toContain("So bol");
  expect(frames.at(-1)).toMatch(/cd34答案：是$/);
});
