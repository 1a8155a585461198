/** A file of the origin's private file system that grows at its end, and may be hashed as it grows. */

import { Hash } from "./hash";

const CATCH_UP_BYTES = 2 << 20;
/** The disk takes in so much while the hash works off its backlog. One flush at the end would take a second. */
const FLUSH_BYTES = 32 << 20;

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
    // A tab that closes gives up its lock a moment before its files.
    for (let tries = 20; ; tries--) {
      try {
        return new Sink(await handle.createSyncAccessHandle(), hashed);
      } catch (error) {
        if ((error as Error).name !== "NoModificationAllowedError" || tries === 0) throw error;
        await new Promise((resolve) => setTimeout(resolve, 250));
      }
    }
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
    if (this.#file.write(chunk, { at: this.#size }) !== chunk.length) {
      this.#file.truncate(this.#size);
      throw new DOMException("A write was cut short.", "QuotaExceededError");
    }
    this.#size += chunk.length;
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
    this.#hash?.restart();
    this.#size = 0;
  }

  async sha256(): Promise<string | undefined> {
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
