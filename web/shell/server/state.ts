/** Whether a server writes the replies. It does only by the user's choice, in this visit or an earlier one. */

import { batch, computed, signal } from "@preact/signals";
import type { WorkerError } from "../../generated/protocol";
import { ask, on, onRestart, send } from "../connection";
import { type Server, save, saved } from "./saved";

// An address that names a model asks for that, whatever was chosen before.
const preselected = ["model", "hub"].some((name) => new URLSearchParams(location.search).has(name));

/** The user's choice. Set for as long as anything may be sent to it. */
export const server = signal(preselected ? undefined : saved());
export const leaving = signal(false);
/** Set while the dialog is open: what it is trying, or what came of that. */
export const dialog = signal<{ trying?: Server; models?: string[]; error?: WorkerError } | null>(null);

/** The server that the worker has in use. For a moment it may be one that the user has just cancelled. */
const inWorker = signal<Server | undefined>(undefined);
const unanswered = signal(0);

/** The page cannot tell where the worker would send a message now, so it must send none. */
export const undecided = computed(
  () =>
    unanswered.value > 0 ||
    leaving.value ||
    (inWorker.value !== undefined && inWorker.value !== server.value),
);
export const serverReady = computed(() => inWorker.value !== undefined && !undecided.value);

export function hostOf({ url }: Server): string {
  return new URL(url).host;
}

/** Whether an address, as typed or as stored, is that of this very computer. */
export const isThisComputer = (url: string): boolean =>
  /^\s*(?:https?:\/\/)?(?:(?:[\w-]+\.)*localhost|127(?:\.\d+){3}|\[::1\])(?::\d+)?(?:\/|\s*$)/i.test(url);

/** Calls off the dialog's attempt, if there is one. */
export function showDialog(open: boolean): void {
  if (dialog.value?.trying) send({ type: "cancel_server" });
  dialog.value = open ? {} : null;
}

export async function use(wanted: Server): Promise<void> {
  dialog.value = { trying: wanted, models: dialog.value?.models };
  await connect(wanted, true);
}

async function connect(wanted: Server, verify: boolean): Promise<void> {
  unanswered.value++;
  const answer = await ask(
    { type: "use_server", data: { ...wanted, verify } },
    "server_ready",
    "server_models",
  );
  batch(() => {
    unanswered.value--;
    const standing = dialog.value?.trying === wanted;
    if (answer.status === "server_ready") {
      inWorker.value = verify ? { ...wanted, url: answer.url, model: answer.model } : wanted;
      if (standing) {
        server.value = inWorker.value;
        leaving.value = false;
        dialog.value = null;
        save(server.value);
      }
    } else if (standing) {
      const models = answer.status === "server_models" ? answer.models : dialog.value?.models;
      dialog.value = { models, error: answer.status === "error" ? answer : undefined };
    } else if (answer.status === "error" && !verify) return;
    if (!unanswered.value) agree();
  });
}

/** Brings the worker into line with the user's choice. Sends nothing to any server. */
function agree(): void {
  const chosen = leaving.value || server.value?.locked ? undefined : server.value;
  if (chosen && chosen !== inWorker.value) void connect(chosen, false);
  else if (!chosen && (inWorker.value || leaving.value)) send({ type: "leave_server" });
}

export function leave(): void {
  // Now, in case the tab is closed before a running reply ends.
  save(undefined);
  leaving.value = true;
  showDialog(false);
  send({ type: "leave_server" });
}

function setAside(): void {
  if (server.value && !leaving.value) save(server.value, "server-aside");
  server.value = inWorker.value = undefined;
  leaving.value = false;
}

on("server_left", setAside);
// The worker knows nothing of a server that waits for its key.
on("ready", setAside);
on("error", ({ code }) => {
  if (code === "worker_crashed") inWorker.value = undefined;
});

onRestart(agree);
agree();
