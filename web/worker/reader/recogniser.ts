// Decodes pictures and runs the text recognition models, for documents/recognition/hosted.py.
import type * as Ort from "onnxruntime-web";
import runtime from "../../generated/runtime.json";
import { loadRuntime } from "../engine/session";
import { siteUrl } from "../site";

type Device = "webgpu" | "wasm";

/** `onProgress` counts the bytes of the models. */
export async function startRecogniser(onProgress: (done: number, total: number) => void) {
  const parts = [runtime.recognition.detection, runtime.recognition.reading, runtime.recognition.alphabet];
  const total = parts.reduce((sum, { size }) => sum + size, 0);
  let done = 0;
  const counted = (bytes: number) => {
    done += bytes;
    onProgress(done, total);
  };
  let device = await bestDevice();
  const [{ ort }, detection, reading, alphabet] = await Promise.all([
    loadRuntime(device),
    ...parts.map(({ path }) => download(path, counted)),
  ]);
  const sessions = new Map<Uint8Array, Ort.InferenceSession>();

  async function run(
    model: Uint8Array,
    planes: Float32Array,
    height: number,
    width: number,
  ): Promise<Ort.Tensor> {
    try {
      const options = { executionProviders: [device], logSeverityLevel: 3 } as const;
      const session = sessions.get(model) ?? (await ort.InferenceSession.create(model, options));
      sessions.set(model, session);
      const [output] = Object.values(await session.run({ x: new ort.Tensor(planes, [1, 3, height, width]) }));
      // A GPU that is lost or out of memory gives zeros and no error. Probabilities are never all zero.
      if (device === "webgpu" && !(output.data as Float32Array).some((value) => value > 0))
        throw new Error("Zeros");
      return output;
    } catch (error) {
      if (device === "wasm") throw error;
      device = "wasm";
      sessions.clear();
      return run(model, planes, height, width);
    }
  }

  return {
    alphabet: new TextDecoder().decode(alphabet),
    device: () => device,
    decode,
    detect: async (planes: Float32Array, height: number, width: number) =>
      (await run(detection, planes, height, width)).data,
    read: async (planes: Float32Array, height: number, width: number) =>
      likeliest(await run(reading, planes, height, width)),
  };
}

/** A GPU that software stands in for is slower than the CPU itself. */
async function bestDevice(): Promise<Device> {
  const adapter = await navigator.gpu?.requestAdapter().catch(() => null);
  return adapter && !adapter.info.isFallbackAdapter ? "webgpu" : "wasm";
}

async function download(path: string, onBytes: (count: number) => void): Promise<Uint8Array> {
  const response = await fetch(siteUrl(path));
  if (!response.ok) throw new Error(`${path}: HTTP ${response.status}`);
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      onBytes(chunk.length);
      controller.enqueue(chunk);
    },
  });
  return new Uint8Array(await new Response(response.body?.pipeThrough(counter)).arrayBuffer());
}

/** On white, and turned as its EXIF says. */
async function decode(bytes: Uint8Array<ArrayBuffer>, scale: number): Promise<ImageData> {
  const bitmap = await createImageBitmap(new Blob([bytes]));
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.max(1, Math.round(side * scale)));
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  if (!context) throw new Error("No canvas");
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, width, height);
  bitmap.close();
  return context.getImageData(0, 0, width, height);
}

/** The likeliest class at each step of a line, and its probability. */
function likeliest({ data, dims: [, steps, classes] }: Ort.Tensor): [number[], number[]] {
  const [found, probabilities]: number[][] = [[], []];
  for (let step = 0; step < steps; step++) {
    const row = (data as Float32Array).subarray(step * classes, (step + 1) * classes);
    let best = 0;
    for (let at = 1; at < classes; at++) if (row[at] > row[best]) best = at;
    found.push(best);
    probabilities.push(row[best]);
  }
  return [found, probabilities];
}
