// Runs the scenario that the host names in the address.
import { scenarios as accuracy } from "./accuracy.js";
import { scenarios as app } from "./app.js";
import { scenarios as arrival } from "./arrival.js";
import { scenarios as bare } from "./bare.js";
import { report } from "./driver.js";
import { scenarios as engine } from "./engine.js";
import { scenarios as extraction } from "./extraction.js";
import { scenarios as recognition } from "./recognition.js";
import { scenarios as soak } from "./soak.js";
import { scenarios as together } from "./together.js";

const settings = JSON.parse(decodeURIComponent(location.hash.slice(1)));

/** A flag such as --enable-unsafe-webgpu unlocks features that no user has, and ONNX Runtime would use them. */
async function requireStockFeatures() {
  const adapter = await navigator.gpu?.requestAdapter();
  const offered = [...(adapter?.features ?? []), ...(navigator.gpu?.wgslLanguageFeatures ?? [])];
  const unusual = offered.filter((name) => /^chromium|experimental|subgroup.matrix/.test(name));
  if (unusual.length) throw new Error(`A stock browser lacks these features: ${unusual.join(", ")}.`);
}

try {
  await requireStockFeatures();
  const ours = {
    ...accuracy,
    ...app,
    ...arrival,
    ...bare,
    ...engine,
    ...extraction,
    ...recognition,
    ...soak,
    ...together,
  };
  const scenarios = settings.peer === "llama" ? (await import("./llama.js")).scenarios : ours;
  await scenarios[settings.scenario](settings);
} catch (error) {
  await report({ errors: [`${settings.scenario}: ${error.stack}`] });
}
await report({ finished: true });
