/** What this browser offers a model. */

import type { Checked } from "../../generated/protocol";
import { isHandheld } from "../handheld";

async function look(): Promise<string> {
  const adapter = await navigator.gpu
    ?.requestAdapter({ powerPreference: "high-performance" })
    .catch(() => null);
  const { vendor, architecture, description, isFallbackAdapter } = adapter?.info ?? {};
  const found: Omit<Checked, "status"> = {
    webgpu: Boolean(adapter),
    adapter: [vendor, architecture, description].filter(Boolean).join(" "),
    software: Boolean(isFallbackAdapter),
    f16: adapter?.features.has("shader-f16") ?? false,
    maxBuffer: adapter
      ? Math.min(adapter.limits.maxBufferSize, adapter.limits.maxStorageBufferBindingSize)
      : 0,
    jspi: "Suspending" in WebAssembly,
    secure: isSecureContext,
    memory: ((navigator as { deviceMemory?: number }).deviceMemory ?? 0) * 2 ** 30,
    phone: isHandheld(),
  };
  return JSON.stringify(found);
}

// Asked as the worker starts, so that the GPU process wakes while Python does.
const found = look();

export const device = { probe: (): Promise<string> => found };
