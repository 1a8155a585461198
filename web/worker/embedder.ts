// dist/embedder.js: the tokenizer and the graph of the embedding model, for embedding/hosted.py.
import { Tokenizer } from "@huggingface/tokenizers";
import { expose } from "comlink";
import { loadRuntime } from "./engine/session";
import { openFile } from "./opfs";

/** The files are paths in the origin's private file system. */
export interface Description {
  graph: Uint8Array;
  weights: string;
  tokenizer: string;
  /** The name under which the graph expects the weights without their table of word vectors, and where that lies. */
  external: string;
  table: [start: number, end: number];
}

/** Texts give their token ids, as JSON text. Rows of ids, padded to one length, give the bytes of their vectors. */
export type Job = { texts: string[] } | { rows: number[][]; lengths: number[] };

const WIDTH = 384;
/** Word vectors that are kept in memory. */
const WORDS_KEPT = 20_000;

async function start({ graph, external, table: [first, end], ...paths }: Description) {
  const [{ ort }, weights, definition] = await Promise.all([
    loadRuntime("wasm"),
    openFile(paths.weights),
    openFile(paths.tokenizer).then(async (file) => JSON.parse(await file.text())),
  ]);
  const tokenizer = new Tokenizer({ ...definition, added_tokens: [] }, {});
  const data = new Uint8Array(await new Blob([weights.slice(0, first), weights.slice(end)]).arrayBuffer());
  const session = await ort.InferenceSession.create(graph, {
    executionProviders: ["wasm"],
    externalData: [{ path: external, data }],
  });
  const words = new Map<number, Promise<ArrayBuffer>>();

  function vectorOf(id: number): Promise<ArrayBuffer> {
    if (words.size > WORDS_KEPT) words.clear();
    const vector =
      words.get(id) ?? weights.slice(first + 4 * WIDTH * id, first + 4 * WIDTH * (id + 1)).arrayBuffer();
    words.set(id, vector);
    return vector;
  }

  return async (job: Job): Promise<string | Uint8Array> => {
    if ("texts" in job)
      return JSON.stringify(
        job.texts.map((text) => tokenizer.encode(text, { add_special_tokens: false }).ids),
      );
    const shape = [job.rows.length, job.rows[0].length];
    const input = new Float32Array(shape[0] * shape[1] * WIDTH);
    for (const [at, vector] of (await Promise.all(job.rows.flat().map(vectorOf))).entries())
      input.set(new Float32Array(vector), at * WIDTH);
    const mask = Float32Array.from(
      job.rows.flatMap((row, at) => row.map((_, place) => +(place < job.lengths[at]))),
    );
    const { vectors } = await session.run({
      words: new ort.Tensor(input, [...shape, WIDTH]),
      mask: new ort.Tensor(mask, shape),
    });
    return new Uint8Array((vectors.data as Float32Array).slice().buffer);
  };
}

let answer: Awaited<ReturnType<typeof start>>;

const embedder = {
  async open(description: Description): Promise<void> {
    answer = await start(description);
  },
  run: (job: Job) => answer(job),
};

export type Embedder = typeof embedder;
expose(embedder);
