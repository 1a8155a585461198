// Scenarios for the whole app.
import { gpuMemory, median, report, sleep, words } from "./driver.js";
import { Shell } from "./shell.js";

const SOAK_TOKENS = 96;

/** One reply: a new chat, a follow-up, an edit or a regeneration; sometimes stopped, left, or reset beside. */
async function soakReply(shell, turn, chats) {
  const { driver } = shell;
  const chat = turn % 4 ? chats.at(-1) : undefined;
  await shell.show(chat);
  const settings = { options: { max_new_tokens: SOAK_TOKENS } };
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
  await shell.idle();
  await sleep(20);

  const { reasoning = "", content, stats, state } = await shell.stored(mine, shell.view.id);
  const whole = stopped || state === "stop" || stats.tokens === SOAK_TOKENS;
  return whole && reasoning + content === shell.view.text && shell.view.text.startsWith(seenEarly);
}

export const scenarios = {
  async app(settings) {
    const shell = await Shell.open(settings);
    await report({ appVisit: (await shell.ask(words(28), 8)).firstTime });
    for (const length of settings.lengths) {
      const runs = [];
      for (let run = 0; run <= settings.runs; run++) {
        await shell.show();
        const reply = await shell.ask(words(length - 5, run), settings.tokens);
        runs.push({ ...reply, followUp: (await shell.ask(words(8), 8)).first });
      }
      // As for the bare worker, the first run is not counted.
      const middle = (key) => median(runs.slice(1).map((run) => run[key]));
      await report({
        [`app ${length}`]: middle("tps"),
        [`appFirst ${length}`]: middle("first"),
        [`appFollowUp ${length}`]: middle("followUp"),
      });
    }
  },

  async soak(settings) {
    const shell = await Shell.open(settings);
    const [chats, lost, memory] = [[], [], {}];
    for (let turn = 0; turn < settings.replies; turn++) {
      if (!(await soakReply(shell, turn, chats))) lost.push(turn);
      if (turn === 3 || (turn + 1) % 40 === 0) {
        const { status: _, ...python } = await shell.driver.ask({ type: "read_memory" }, "memory");
        memory[turn + 1] = { ...python, gpuBytes: (await gpuMemory()).bytes };
      }
    }
    await report({ soak: { replies: settings.replies, lost, memory } });
  },
};
