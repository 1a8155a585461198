/** The page's side of the service worker: whether the site is stored, and whether a new version waits. */

import { signal } from "@preact/signals";
import type { Question } from "../../offline/messages";
import { on } from "../connection";

/** Every file of the site that this browser needs was found in the cache. */
export const siteStored = signal(false);
export const updateWaiting = signal(false);

let registration: ServiceWorkerRegistration | undefined;
let laterWanted = false;
/** Someone who loads a model and asks nothing may be about to go offline. */
const IDLE_MS = 120_000;

function ask(worker: ServiceWorker | null | undefined, question: Question): Promise<boolean> {
  if (!worker) return Promise.resolve(false);
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => resolve(data);
    worker.postMessage(question, [port2]);
  });
}

async function look(): Promise<void> {
  updateWaiting.value = Boolean(registration?.waiting && registration.active);
  if (laterWanted) await ask(registration?.active, "store_later");
  siteStored.value = await ask(registration?.active, "stored");
  if (!siteStored.value) siteStored.value = await ask(registration?.active, "repair");
}

/** Stores what reads documents, numpy and ONNX Runtime's WebGPU build, which the first reply must not wait for. */
export function storeLater(): void {
  if (laterWanted) return;
  laterWanted = true;
  void look();
}

async function register(): Promise<void> {
  // A private window, or a page on plain HTTP, has no service workers: the site then works online only.
  registration = await navigator.serviceWorker?.register("sw.js").catch(() => registration);
  if (!registration) return;
  const follow = () => registration?.installing?.addEventListener("statechange", look);
  registration.onupdatefound = follow;
  follow();
  await look();
}

/** Reloads into the waiting version. False if another tab still runs this one. */
export async function update(): Promise<boolean> {
  const waiting = registration?.waiting;
  waiting?.addEventListener("statechange", () => waiting.state === "activated" && location.reload());
  return ask(waiting, "take_over");
}

// Not before Python has started: storing the site must not slow the first start.
on("checked", register);
on("chat_activity", ({ running, queued }) => running.length + queued.length || storeLater());
on("ready", () => setTimeout(storeLater, IDLE_MS));
addEventListener("online", register);
document.addEventListener("visibilitychange", () => document.hidden || look());
