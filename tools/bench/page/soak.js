// Hundreds of replies of every kind in the whole app. Each kind says whether its reply was kept whole.
import { gpuMemory, report, SCHEMA, sleep, words } from "./driver.js";
import { Shell } from "./shell.js";

const TOKENS = 96;
const settings = { options: { max_new_tokens: TOKENS } };

/** The reply in view, once it has ended: as stored, and whether that is what the page was shown. */
async function ended(shell) {
  await shell.idle();
  await sleep(20);
  const stored = await shell.stored(shell.view.chat, shell.view.id);
  return { ...stored, asShown: (stored.reasoning ?? "") + stored.content === shell.view.text };
}

/** A new chat, a follow-up, an edit or a regeneration; sometimes stopped, left, or reset beside. */
async function ordinary(shell, turn, chats) {
  const { driver } = shell;
  const chat = turn % 4 ? chats.at(-1) : undefined;
  await shell.show(chat);
  const send = { type: "chat_send", data: { chat, text: words(5 + ((turn * 37) % 400), turn), settings } };
  if (turn % 4 === 2) send.data.replaces = 1;
  const before = shell.view;
  if (turn % 4 === 3) driver.post({ type: "chat_regenerate", data: { chat, message: before.id } });
  else await shell.show((await driver.ask(send, "chat_accepted")).chat);
  const begun = ({ chat, id, text }) => text && (chat !== before.chat || id > before.id);
  while (!begun(shell.view)) await driver.until(() => true);
  const mine = shell.view.chat;
  if (!chat) chats.push(mine);

  const stopped = turn % 3 === 1;
  if (turn % 7 === 3) driver.post({ type: "reset" });
  if (stopped) driver.post({ type: "chat_stop", data: { chat: mine } });
  const seenEarly = shell.view.text;
  if (turn % 5 === 2 && chats.length > 1) await shell.show(chats[0]).then(() => shell.show(mine));
  const { asShown, state, stats } = await ended(shell);
  return (
    asShown &&
    shell.view.text.startsWith(seenEarly) &&
    (stopped || state === "stop" || stats.tokens === TOKENS)
  );
}

async function attempts(shell, turn) {
  const { driver } = shell;
  const send = { type: "chat_send", data: { text: words(40, turn), settings, effort: "harder" } };
  const { chat } = await driver.ask(send, "chat_accepted");
  await shell.show(chat);
  while (!shell.view.text) await driver.until(() => true);
  const stopped = turn % 3 === 1;
  if (stopped) driver.post({ type: "chat_stop", data: { chat } });
  const { asShown } = await ended(shell);
  const { steps } = await driver.ask({ type: "chat_open", data: { chat } }, "chat_snapshot");
  const all = await Promise.all(steps.at(-1).versions.map((id) => shell.stored(chat, id)));
  const whole = ({ state, stats }) =>
    stopped ? state !== "running" : state === "stop" || stats.tokens === TOKENS;
  return asShown && all.length > 1 && all.every(whole);
}

/** The page has no schemas, so its worker is asked directly. */
async function schema({ driver }, turn) {
  const options = { ...settings.options, ...SCHEMA };
  let text = "";
  const generate = { type: "generate", data: [{ role: "user", content: words(20, turn) }], options };
  const { reason } = await driver.ask(generate, ({ status, state, output }) => {
    if (status === "update" && state === "answering") text += output;
    return status === "complete";
  });
  return reason === "length" && /^\s*\[\s*\{\s*"name"/.test(text);
}

/** A long file, new each time. A quick device with a long context is given it whole. */
async function documents(shell, turn) {
  await shell.show();
  const paragraphs = Array.from({ length: 150 }, (_, index) => `Note ${turn}x${index}:${words(80, index)}.`);
  await shell.attach(`notes ${turn}.txt`, paragraphs.join("\n\n"));
  await shell.ask(`What does note ${turn}x77 say?`, 16);
  const { asShown, sources } = await ended(shell);
  return asShown && sources.passages.length + sources.whole.length > 0;
}

export const scenarios = {
  async soak(given) {
    const shell = await Shell.open(given);
    const [chats, lost, memory] = [[], [], {}];
    const kinds = { 3: attempts, 6: schema, 9: documents };
    for (let turn = 0; turn < given.replies; turn++) {
      if (!(await (kinds[turn % 11] ?? ordinary)(shell, turn, chats))) lost.push(turn);
      if (turn === 10 || (turn + 1) % 50 === 0) {
        const { status: _, ...python } = await shell.driver.ask({ type: "read_memory" }, "memory");
        memory[turn + 1] = { ...python, gpuBytes: (await gpuMemory()).bytes };
        await report({ soak: { replies: turn + 1, lost, memory } });
      }
    }
    await report({ soak: { replies: given.replies, lost, memory } });
  },
};
