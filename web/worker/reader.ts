// dist/reader.js: a Python of its own, which reads files and stores them. Ending this worker cancels that.
import type { Attachment, ChatFailure } from "../generated/protocol";
import { put } from "./documents";
import { type Group, startPython } from "./python";

export interface Reading {
  name: string;
  file: Blob;
}

export type ReaderReport =
  | { done: number; total: number }
  | { attachment: Attachment }
  | { failure: ChatFailure }
  | { fault: "unstarted" | "unread" | "unstored" };

const report = (message: ReaderReport) => self.postMessage(message);

const started = startPython().then(async (python) => {
  await python.require("documents");
  return { ...python, entry: python.pyodide.pyimport("tabthink.documents.entry") };
});

async function read({ name, file }: Reading): Promise<ReaderReport> {
  let fault: "unstarted" | "unread" | "unstored" = "unstarted";
  try {
    const { entry, require } = await started;
    fault = "unread";
    const refusal = entry.refuse(name, file.size);
    if (refusal) return JSON.parse(refusal);
    const bytes = new Uint8Array(await file.arrayBuffer());
    fault = "unstarted";
    await require(entry.libraries_for(name, bytes.subarray(0, 8)) as Group);
    fault = "unread";
    const result = entry.read(name, bytes, (done: number, total: number) => report({ done, total }));
    const [answer, json, files]: [string, string, [string, Uint8Array<ArrayBuffer>][]] = result.toJs();
    result.destroy();
    const { attachment, failure } = JSON.parse(answer);
    if (failure) return { failure };
    fault = "unstored";
    await put({
      attachment,
      json: new Blob([json]),
      files: files.map(([path, data]) => [path, new Blob([data])]),
    });
    return { attachment };
  } catch {
    return { fault };
  }
}

self.onmessage = async ({ data }) => report(await read(data));
