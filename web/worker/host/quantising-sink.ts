/**
 * A safetensors file that is quantised as it arrives. The published bytes are never stored, so their hash cannot be
 * computed again: a checkpoint beside the file holds its state, and the place that it belongs to.
 */

import type { Mark } from "../hasher";
import type { Step } from "../quantise";
import { Hash } from "./hash";
import { access, append, FLUSH_BYTES } from "./sink";

export interface Recipe {
  header: string;
  steps: Step[];
}

interface Checkpoint {
  /** Of the stored file. */
  size: number;
  mark: Mark;
}

/** On a slow line, a closed tab loses no more than this of its download. */
const CHECKPOINT_MS = 2000;

function start({ header }: Recipe): Uint8Array {
  const bytes = new Uint8Array(8 + header.length);
  new DataView(bytes.buffer).setBigUint64(0, BigInt(header.length), true);
  new TextEncoder().encodeInto(header, bytes.subarray(8));
  return bytes;
}

function contents(file: FileSystemSyncAccessHandle, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  return bytes.subarray(0, file.read(bytes, { at: 0 }));
}

export class QuantisingSink {
  readonly #hash = new Hash();
  /** The published bytes that were handed to the hasher, and the stored ones that have come back. */
  #taken = 0;
  #size = 0;
  #mark?: Mark;
  #saved = 0;
  #timer?: ReturnType<typeof setTimeout>;
  /** Counts fresh starts, so that answers which were on their way at one are dropped. */
  #round = 0;
  #failure?: unknown;

  private constructor(
    private readonly file: FileSystemSyncAccessHandle,
    private readonly notes: FileSystemSyncAccessHandle,
    private readonly recipe: Recipe,
    private readonly hashed: boolean,
  ) {}

  static async open(
    handle: FileSystemFileHandle,
    checkpoint: FileSystemFileHandle,
    recipe: Recipe,
    hashed: boolean,
  ): Promise<QuantisingSink> {
    const file = await access(handle);
    let sink: QuantisingSink | undefined;
    try {
      sink = new QuantisingSink(file, await access(checkpoint), recipe, hashed);
      if (!(await sink.#resume())) sink.clear();
      return sink;
    } catch (error) {
      (sink ?? file).close();
      throw error;
    }
  }

  async #resume(): Promise<boolean> {
    let last: Checkpoint;
    try {
      last = JSON.parse(new TextDecoder().decode(contents(this.notes, this.notes.getSize())));
    } catch {
      return false;
    }
    const header = start(this.recipe);
    if (!(last.size >= header.length && last.size <= this.file.getSize())) return false;
    if (contents(this.file, header.length).some((byte, index) => byte !== header[index])) return false;
    if (!(await this.#quantiseFrom(last.mark))) return false;
    this.file.truncate(last.size);
    [this.#taken, this.#size, this.#saved] = [last.mark.position, last.size, last.size];
    return true;
  }

  #quantiseFrom(mark?: Mark): Promise<boolean> {
    return this.#hash.call(({ quantise }) => quantise(this.recipe.steps, this.hashed, mark));
  }

  async catchUp(): Promise<boolean> {
    return false;
  }

  /** The chunk cannot be used again. */
  async write(chunk: Uint8Array<ArrayBuffer>): Promise<void> {
    if (this.#failure) throw this.#failure;
    const round = this.#round;
    this.#taken += chunk.length;
    await this.#hash.update(chunk, ({ bytes, mark }) =>
      this.#guarded(() => {
        if (round !== this.#round) return;
        this.#size = append(this.file, this.#size, bytes);
        this.#mark = mark;
        if (this.#size - this.#saved >= FLUSH_BYTES) this.#save();
        else this.#timer ??= setTimeout(() => this.#guarded(() => this.#save()), CHECKPOINT_MS);
      }),
    );
  }

  /** For work that no caller waits for. Its failure is thrown by the next call. */
  #guarded(work: () => void): void {
    try {
      if (!this.#failure) work();
    } catch (error) {
      this.#failure = error;
    }
  }

  /** The file goes to disk first, so that a checkpoint is never ahead of it. */
  #save(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!this.#mark || this.#size === 0) return;
    this.file.flush();
    const note: Checkpoint = { size: this.#size, mark: this.#mark };
    this.notes.truncate(append(this.notes, 0, new TextEncoder().encode(JSON.stringify(note))));
    this.notes.flush();
    this.#saved = this.#size;
  }

  size(): number {
    return this.#taken;
  }

  clear(): void {
    this.notes.truncate(0);
    this.notes.flush();
    this.file.truncate(0);
    this.#round++;
    this.#mark = undefined;
    this.#quantiseFrom().catch(() => {});
    this.#size = append(this.file, 0, start(this.recipe));
    this.#taken = this.#saved = 0;
  }

  async finish(): Promise<string | undefined> {
    const digest = await this.#hash.digest();
    if (this.#failure) throw this.#failure;
    this.#save();
    return this.hashed ? digest : undefined;
  }

  close(): void {
    this.#round++;
    this.#guarded(() => this.#save());
    clearTimeout(this.#timer);
    this.#hash.close();
    this.notes.close();
    this.file.close();
  }
}
