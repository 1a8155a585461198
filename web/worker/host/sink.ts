/** A file of the origin's private file system that grows at its end, and may be hashed as it grows. */

import { Hash } from "./hash";

const CATCH_UP_BYTES = 2 << 20;
/** The disk takes in so much while the hash works off its backlog. One flush at the end would take a second. */
export const FLUSH_BYTES = 32 << 20;

export async function access(handle: FileSystemFileHandle): Promise<FileSystemSyncAccessHandle> {
  // A tab that closes gives up its lock a moment before its files.
  for (let tries = 20; ; tries--) {
    try {
      return await handle.createSyncAccessHandle();
    } catch (error) {
      if ((error as Error).name !== "NoModificationAllowedError" || tries === 0) throw error;
      await new Promise((resolve) => setTimeout(resolve, 250));
    }
  }
}

/** Writes all of `bytes` at `end`, or none. Gives the new end. */
export function append(file: FileSystemSyncAccessHandle, end: number, bytes: Uint8Array): number {
  if (file.write(bytes, { at: end }) === bytes.length) return end + bytes.length;
  file.truncate(end);
  throw new DOMException("A write was cut short.", "QuotaExceededError");
}

export class Sink {
  readonly #file: FileSystemSyncAccessHandle;
  readonly #hash?: Hash;
  #size: number;
  #hashed = 0;
  #unflushed = 0;

  private constructor(file: FileSystemSyncAccessHandle, hashed: boolean) {
    this.#file = file;
    this.#hash = hashed ? new Hash() : undefined;
    this.#size = file.getSize();
  }

  static async open(handle: FileSystemFileHandle, hashed: boolean): Promise<Sink> {
    return new Sink(await access(handle), hashed);
  }

  /** Hashes a piece of what an earlier download left. Call until it gives false, before any `write`. */
  async catchUp(): Promise<boolean> {
    if (!this.#hash || this.#hashed >= this.#size) return false;
    const piece = new Uint8Array(CATCH_UP_BYTES);
    const count = this.#file.read(piece, { at: this.#hashed });
    this.#hashed += count;
    await this.#hash.update(piece.subarray(0, count));
    return count > 0;
  }

  /** The chunk cannot be used again. */
  async write(chunk: Uint8Array<ArrayBuffer>): Promise<void> {
    this.#size = append(this.#file, this.#size, chunk);
    this.#unflushed += chunk.length;
    await this.#hash?.update(chunk);
    if (this.#unflushed < FLUSH_BYTES) return;
    this.#unflushed = 0;
    this.#file.flush();
  }

  size(): number {
    return this.#size;
  }

  clear(): void {
    this.#file.truncate(0);
    this.#hash?.call(({ restart }) => restart()).catch(() => {});
    this.#size = 0;
  }

  async finish(): Promise<string | undefined> {
    return this.#hash?.digest();
  }

  close(): void {
    try {
      this.#file.flush();
    } finally {
      this.#hash?.close();
      this.#file.close();
    }
  }
}
