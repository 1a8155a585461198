/** erase.html: erases all that is stored, if this tab was sent here to do so. It starts no worker and stores nothing. */

import "../styles/tokens.css";
import "../styles/base.css";
import "./privacy.css";
import { signal } from "@preact/signals";
import { render } from "preact";
import { isForbidden, setForbidden } from "../../network/ledger";
import { language } from "../language";
import { recall } from "../preferences";
import { storedItems } from "./stored";
import { t } from "./strings";

const TRIES = 20;
/** Other tabs and their workers take a moment to end, and may write once more before that. */
const PAUSE_MS = 400;

const state = signal<"erasing" | "erased" | "stuck" | "elsewhere">("elsewhere");
const staysForbidden = signal(false);

async function erase(): Promise<void> {
  state.value = "erasing";
  // Whoever has forbidden the network would not expect to get it back by erasing.
  staysForbidden.value ||= await isForbidden().catch(() => false);
  const home = new URL(".", location.href).href;
  const registration = await navigator.serviceWorker?.getRegistration(home);
  if (registration?.scope === home) await registration.unregister();
  let items = await storedItems();
  for (let tries = 0; items.length && tries < TRIES; tries++) {
    await Promise.allSettled(items.map((item) => item.erase()));
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    items = await storedItems();
  }
  if (staysForbidden.value) await setForbidden(true);
  state.value = items.length ? "stuck" : "erased";
}

function start(): void {
  erase().catch(() => {
    state.value = "stuck";
  });
}

function ErasePage() {
  return (
    <main class="stack erased">
      <h1 class="display">Tabthink</h1>
      <p role="status">
        {t.erasure[state.value]} {state.value === "erased" && staysForbidden.value && t.staysForbidden}
      </p>
      <div class="row">
        {state.value === "stuck" && (
          <button type="button" class="button primary" onClick={start}>
            {t.again}
          </button>
        )}
        {state.value !== "erasing" && (
          <a class="button" href="./">
            {t.open}
          </a>
        )}
      </div>
    </main>
  );
}

if (location.hash) language.value = location.hash === "#zh-Hans" ? "zh-Hans" : "en";
if (recall("erase", "tab")) start();
else
  for (const key of Object.keys(sessionStorage))
    if (key.startsWith("tabthink")) sessionStorage.removeItem(key);
render(<ErasePage />, document.getElementById("app") as HTMLElement);
