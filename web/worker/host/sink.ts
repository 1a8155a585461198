/** A file of the origin's private file system that grows at its end, hashed as it grows. */

import { createSHA256, type IHasher } from "hash-wasm";

const CATCH_UP_BYTES = 8 << 20;

export class Sink {
  readonly #file: FileSystemSyncAccessHandle;
  readonly #hash: IHasher;
  #size: number;
  #hashed = 0;
  #buffer?: Uint8Array;

  private constructor(file: FileSystemSyncAccessHandle, hash: IHasher) {
    this.#file = file;
    this.#hash = hash;
    this.#size = file.getSize();
  }

  static async open(handle: FileSystemFileHandle): Promise<Sink> {
    const hash = await createSHA256();
    // A tab that closes gives up its lock a moment before its files.
    for (let tries = 20; ; tries--) {
      try {
        return new Sink(await handle.createSyncAccessHandle(), hash);
      } catch (error) {
        if ((error as Error).name !== "NoModificationAllowedError" || tries === 0) throw error;
        await new Promise((resolve) => setTimeout(resolve, 250));
      }
    }
  }

  /** Hashes a piece of what an earlier download left. Call until it gives false, before any `write`. */
  async catchUp(): Promise<boolean> {
    if (this.#hashed >= this.#size) return false;
    this.#buffer ??= new Uint8Array(CATCH_UP_BYTES);
    const count = this.#file.read(this.#buffer, { at: this.#hashed });
    this.#hash.update(this.#buffer.subarray(0, count));
    this.#hashed += count;
    return count > 0;
  }

  write(chunk: Uint8Array): void {
    if (this.#file.write(chunk, { at: this.#size }) !== chunk.length) {
      this.#file.truncate(this.#size);
      throw new DOMException("A write was cut short.", "QuotaExceededError");
    }
    this.#hash.update(chunk);
    this.#size += chunk.length;
  }

  size(): number {
    return this.#size;
  }

  clear(): void {
    this.#file.truncate(0);
    this.#hash.init();
    this.#size = 0;
  }

  sha256(): string {
    return this.#hash.digest();
  }

  close(): void {
    try {
      this.#file.flush();
    } finally {
      this.#file.close();
    }
  }
}
