/** Runs the code that the model calls for, in whichever chat, one call at a time. */

import { signal } from "@preact/signals";
import type { ChatRun } from "../../generated/protocol";
import { on, onRestart, send } from "../connection";
import { type Run, start } from "./sandbox";

interface Call extends ChatRun {
  run: Run;
  stop?: () => void;
  /** Set while what it has printed waits to be stored. */
  saving?: number;
}

const SAVE_MS = 250;

/** Those that have not ended. The first is running. */
export const calls = signal<Call[]>([]);

export function runCalls(): void {
  on("chat_run", (asked) => {
    const run: Run = { state: "starting", output: "", cut: false, error: "", figures: [] };
    calls.value = [...calls.value, { ...asked, run }];
    if (calls.value.length === 1) begin(calls.value[0]);
  });
  on("chat_run_dropped", ({ ticket }) => stopCall(ticket));
  onRestart(() => {
    for (const { ticket } of [...calls.value].reverse()) stopCall(ticket);
  });
}

export function stopCall(ticket: string): void {
  const call = calls.value.find((each) => each.ticket === ticket);
  if (call?.stop) call.stop();
  else if (call) show(call, { ...call.run, state: "stopped" });
}

function begin(call: Call): void {
  call.stop = start({ ...call, echo: true }, (run) => show(call, run));
}

function show(call: Call, run: Run): void {
  const { state } = run;
  const going = state === "starting" || state === "running";
  call.run = run;
  calls.value = calls.value.filter((each) => going || each !== call);
  const { ticket, code } = call;
  if (going) {
    // If the tab is closed, the call counts as stopped, with what it had printed until then.
    call.saving ??= window.setTimeout(() => {
      call.saving = undefined;
      send({ type: "chat_ran", data: { ticket, run: { ...call.run, state: "stopped", code }, going } });
    }, SAVE_MS);
    return;
  }
  clearTimeout(call.saving);
  send({ type: "chat_ran", data: { ticket, run: { ...run, state, code } } });
  if (call.stop && calls.value.length) begin(calls.value[0]);
}
