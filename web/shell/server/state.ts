/** Whether a server writes the replies. It does only by the user's choice, in this visit or an earlier one. */

import { signal } from "@preact/signals";
import type { WorkerError } from "../../generated/protocol";
import { on, onRestart, send } from "../connection";
import { type Server, save, saved } from "./saved";

export interface State {
  /** Set for as long as anything may be sent to it. */
  server?: Server;
  /** The worker has it in use. */
  ready?: boolean;
  leaving?: boolean;
  dialog?: boolean;
  /** What the dialog has sent, and what came of it. */
  trying?: Server;
  models?: string[];
  error?: WorkerError;
}

// An address that names a model asks for that, whatever was chosen before.
const preselected = ["model", "hub"].some((name) => new URLSearchParams(location.search).has(name));

export const state = signal<State>({ server: preselected ? undefined : saved() });

/** Each server that the dialog has tried. Its ticket is its place here. */
const tried: Server[] = [];

function change(part: State): void {
  state.value = { ...state.value, ...part };
}

export function hostOf({ url }: Server): string {
  return new URL(url).host;
}

export function showDialog(dialog: boolean): void {
  change({ dialog, models: undefined, error: undefined });
}

export function use(server: Server): void {
  change({ trying: server, error: undefined });
  send({ type: "use_server", data: { ...server, ticket: tried.push(server) - 1 } });
}

export function leave(): void {
  // Now, in case the tab is closed before a running reply ends.
  save(undefined);
  change({ leaving: true, ready: false, trying: undefined, dialog: false });
  send({ type: "leave_server" });
}

/** Sends nothing to the server. */
function restore(): void {
  const { server, leaving } = state.value;
  if (leaving) leave();
  else if (server && !server.locked) send({ type: "use_server", data: { ...server, verify: false } });
}

on("server_ready", ({ url, model, ticket }) => {
  const chosen = tried[ticket ?? -1];
  if (!chosen) return change({ ready: !state.value.leaving });
  const server = { ...chosen, url, model };
  save(server);
  state.value = { server, ready: true };
});

on("server_models", ({ models }) => change({ models, trying: undefined }));

function forget(): void {
  save(undefined);
  change({ server: undefined, ready: false, leaving: false });
}

on("server_left", forget);
// The worker knows nothing of a server that waits for its key, or that the address set aside.
on("ready", forget);

on("error", (error) => {
  if (error.code === "worker_crashed") change({ ready: false, trying: undefined });
  else if (error.command === "use_server") change({ error, trying: undefined });
});

onRestart(restore);
restore();
