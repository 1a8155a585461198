/** The origin's private file system, by path. Where a browser withholds it, it reads as empty and full. */

import { QuantisingSink } from "./quantising-sink";
import { Sink } from "./sink";

const root = (): Promise<FileSystemDirectoryHandle | undefined> =>
  navigator.storage?.getDirectory?.().catch(() => undefined) ?? Promise.resolve(undefined);

async function folderAt(parts: string[], create = false): Promise<FileSystemDirectoryHandle> {
  let folder = await root();
  if (!folder) throw new DOMException("This window has no file system.", "NotFoundError");
  for (const part of parts) folder = await folder.getDirectoryHandle(part, { create });
  return folder;
}

async function parentOf(path: string, create = false): Promise<[FileSystemDirectoryHandle, string]> {
  const parts = path.split("/");
  const name = parts.pop() as string;
  return [await folderAt(parts, create), name];
}

async function fileAt(path: string, create = false): Promise<FileSystemFileHandle> {
  const [folder, name] = await parentOf(path, create);
  return folder.getFileHandle(name, { create });
}

let inParts: { path: string; handle: FileSystemFileHandle } | undefined;

/** A graph is read in hundreds of parts, and finding its file anew for each would take seconds. */
async function fileInParts(path: string): Promise<FileSystemFileHandle> {
  if (inParts?.path !== path) inParts = { path, handle: await fileAt(path) };
  return inParts.handle;
}

async function ifThere<T>(work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if ((error as Error).name !== "NotFoundError") throw error;
  }
}

async function writeInPlace(handle: FileSystemFileHandle, data: Uint8Array<ArrayBuffer>): Promise<void> {
  const file = await handle.createSyncAccessHandle();
  try {
    const whole = file.write(data, { at: 0 }) === data.length;
    file.truncate(whole ? data.length : 0);
    file.flush();
    if (!whole) throw new DOMException("A write was cut short.", "QuotaExceededError");
  } finally {
    file.close();
  }
}

export const disk = {
  async names(path: string): Promise<string> {
    const names: string[] = [];
    await ifThere(async () => {
      for await (const name of (await folderAt(path.split("/"))).keys()) names.push(name);
    });
    return JSON.stringify(names);
  },

  size: (path: string) => ifThere(async () => (await (await fileAt(path)).getFile()).size),

  read: (path: string, offset: number, length?: number) =>
    ifThere(async () => {
      const file = await (await (length === undefined ? fileAt(path) : fileInParts(path))).getFile();
      const part = file.slice(offset, length === undefined ? undefined : offset + length);
      return new Uint8Array(await part.arrayBuffer());
    }),

  async write(path: string, data: Uint8Array<ArrayBuffer>): Promise<void> {
    const handle = await fileAt(path, true);
    // A stream replaces the file wholly or not at all, but Safari has none before version 26.
    if (!handle.createWritable) return writeInPlace(handle, data);
    const stream = await handle.createWritable();
    await stream.write(data);
    await stream.close();
  },

  remove: (path: string) =>
    ifThere(async () => {
      const [folder, name] = await parentOf(path);
      await folder.removeEntry(name, { recursive: true });
    }),

  append: async (path: string, hashed: boolean) => Sink.open(await fileAt(path, true), hashed),

  convert: async (path: string, checkpoint: string, hashed: boolean, recipe: string) =>
    QuantisingSink.open(await fileAt(path, true), await fileAt(checkpoint, true), JSON.parse(recipe), hashed),

  async free(): Promise<number> {
    if (!(await root())) return 0;
    const { quota = 0, usage = 0 } = await navigator.storage.estimate();
    return Math.max(0, quota - usage);
  },

  async fits(path: string, size: number): Promise<boolean> {
    let file: FileSystemSyncAccessHandle | undefined;
    try {
      file = await (await fileAt(path, true)).createSyncAccessHandle();
      file.truncate(size);
      // In Chromium's private windows, going past the quota throws nothing.
      return file.getSize() === size;
    } catch (error) {
      // Browsers differ in what they throw when a file cannot grow.
      if (file || (error as Error).name === "QuotaExceededError") return false;
      throw error;
    } finally {
      file?.close();
      await disk.remove(path);
    }
  },

  /** Gives the function that releases the lock, or nothing if some tab holds it. */
  lock: (name: string) =>
    new Promise<(() => void) | undefined>((resolve, reject) => {
      const hold = (lock: Lock | null) =>
        lock ? new Promise<void>((release) => resolve(() => release())) : resolve(undefined);
      navigator.locks.request(name, { ifAvailable: true }, hold).catch(reject);
    }),
};
