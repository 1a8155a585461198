// A return visit spends a second starting Python. The GPU's device, or ONNX Runtime, can start meanwhile, if a model is about to be opened.
import type { Checked } from "../generated/protocol";
import { modelHost } from "./host/model";

/** Nothing but models is kept in the origin's private file system. */
const hasModels = async () => !(await (await navigator.storage.getDirectory()).keys().next()).done;

/** Looks at a message on its way to Python, which alone answers it. A mistake here only wastes the head start. */
export async function giveHeadStart({ data: message }: MessageEvent): Promise<void> {
  const { device, engine } = modelHost;
  // The page surveys a model first, and loads it unasked if it is stored.
  const loads = message?.type === "load" || (message?.type === "survey" && (await hasModels()));
  if (!loads) return;
  const { webgpu }: Checked = JSON.parse(await device.probe());
  engine.prepare(webgpu && message.data?.device !== "wasm" ? "webgpu" : "wasm");
}
