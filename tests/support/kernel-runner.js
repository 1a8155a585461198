// Runs kernels through the engine's own StepKernels, in a page or in Node. tests/browser/kernels/conftest.py bundles it.
import { download, storage, uniform } from "../../web/worker/engine/buffers";
import { packRows, ROWS_BYTES } from "../../web/worker/engine/rows";
import { StepKernels } from "../../web/worker/engine/step";

/** For each of `steps`, fills the buffers afresh from `read`, runs the step, and gives `wanted` to `write`. */
export async function run(provider, { type, plan, given, wanted, steps }, read, write) {
  const adapter = await provider.requestAdapter();
  // With WebGPU's default limits.
  const gpu = await adapter.requestDevice({ requiredFeatures: type === "float16" ? ["shader-f16"] : [] });
  gpu.pushErrorScope("validation");
  const data = new Map(await Promise.all(given.map(async (name) => [name, await read(name)])));
  const buffers = new Map([...data].map(([name, bytes]) => [name, storage(gpu, bytes.byteLength)]));
  buffers.set("rows", uniform(gpu, ROWS_BYTES));
  const kernels = new StepKernels(gpu, plan, type, buffers);
  await kernels.compile(16);
  for (const [index, rows] of steps.entries()) {
    for (const name of index ? wanted : given) gpu.queue.writeBuffer(buffers.get(name), 0, data.get(name));
    gpu.queue.writeBuffer(buffers.get("rows"), 0, packRows(rows));
    const encoder = gpu.createCommandEncoder();
    kernels.encode(encoder, rows);
    gpu.queue.submit([encoder.finish()]);
    for (const name of wanted) {
      await write(`${name}.${index}`, await download(gpu, buffers.get(name), data.get(name).byteLength));
    }
  }
  const error = await gpu.popErrorScope();
  gpu.destroy();
  if (error) throw new Error(error.message);
}
