/** Which model the page asks for: the address says, or else the last visit. */

import type { Choice } from "../../generated/protocol";
import { keep, recall, recallJson } from "../preferences";

const PARAMETERS = ["model", "hub", "file", "device", "dtype", "context", "path"] as const;

/** Values go to the worker as they were typed, and it names a bad one. */
export function firstChoice(): Choice {
  const query = new URLSearchParams(location.search);
  const given: Record<string, string | number> = {};
  for (const name of PARAMETERS) {
    const value = query.get(name)?.trim();
    if (value) given[name] = name === "context" && /^\d+$/.test(value) ? Number(value) : value;
  }
  const last = recallJson<Choice>("model") ?? {};
  // The file of an ONNX or a GGUF model would outweigh the precision that the address asks for.
  if ("dtype" in given && !last.dtype) last.file = undefined;
  return { ...("model" in given || "hub" in given ? { context: last.context } : last), ...given };
}

/** The name of the model that was chosen last. */
export const lastModel = (): string | undefined => recallJson<Choice>("model")?.model;

export function remember(choice: Choice | undefined): void {
  keep("model", choice ? JSON.stringify({ ...choice, files: undefined }) : "");
}

/**
 * After a choice made in the page, a reload must not bring back the one in the address. A mirror that it names is
 * remembered in its place, since the visitor may be unable, or not allowed, to reach any other hub.
 */
export function clearAddress(names: readonly string[] = PARAMETERS): void {
  const url = new URL(location.href);
  if (names === PARAMETERS && url.searchParams.has("hub")) remember(firstChoice());
  for (const name of names) url.searchParams.delete(name);
  history.replaceState(history.state, "", url);
}

/** Notes the model that is downloading, so that the next visit can offer to go on. */
export function noteDownload(id: string | undefined): void {
  keep("download", id ?? "");
}

export const notedDownload = (): string | null => recall("download");

/** Keeps a model that crashes the tab as it opens from loading by itself, and crashing it again. */
export function setOpening(opening: boolean): void {
  keep("opening", opening ? "1" : "", "tab");
}

/** Whether the last opening neither ended nor was left by closing the page. */
export const openingCrashed = (): boolean => recall("opening", "tab") !== null;

addEventListener("pagehide", () => setOpening(false));

/** The files of a folder, by their paths in it, as URLs that the worker can read. */
export function choiceOfFolder(model: string, files: [string, File][]): Choice {
  return {
    model,
    hub: "folder",
    files: files.map(([path, file]) => ({
      path,
      url: URL.createObjectURL(file),
      size: file.size,
      modified: String(file.lastModified),
    })),
  };
}

export const isGguf = (name: string): boolean => /\.gguf$/i.test(name);

export const nameOfFile = (name: string): string => name.replace(/(-\d{5}-of-\d{5})?\.gguf$/i, "");

/** A GGUF file, or the parts of one, as a folder that is named after it. A vision tower may come along. */
export function choiceOfFiles(files: File[]): Choice {
  const { name } = files.find((file) => !/mmproj/i.test(file.name)) ?? files[0];
  const paths = files.map((file): [string, File] => [file.name, file]);
  return { ...choiceOfFolder(nameOfFile(name), paths), file: name };
}
