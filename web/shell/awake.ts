/** Keeps the screen on during a download, a reply or a benchmark. A phone that sleeps also suspends the tab. */

import { computed, effect, signal } from "@preact/signals";
import { isMeasuring } from "./models/benchmark";
import { state } from "./models/state";
import { replying } from "./state";

export function stayAwakeWhileWorking(): void {
  // The browser drops the lock when the page is hidden, so it is taken again when the page is back.
  const visible = signal(!document.hidden);
  document.addEventListener("visibilitychange", () => {
    visible.value = !document.hidden;
  });
  const wanted = computed(
    () => visible.value && (Boolean(state.value.job) || replying.value.length > 0 || isMeasuring()),
  );
  effect(() => {
    if (!wanted.value) return;
    // A device that is saving power may refuse.
    const lock = navigator.wakeLock?.request("screen").catch(() => undefined);
    return () => void lock?.then((held) => held?.release());
  });
}
