/** A GGUF file or a model's folder that is dropped on the page is a model to open, and no document. */

import { choose } from "./actions";
import { choiceOfFiles, choiceOfFolder, isGguf } from "./choice";

type Take = (files: File[], folders: FileSystemEntry[]) => void;

const WEIGHTS = /\.(gguf|safetensors|onnx)$/i;

async function entriesOf(folder: FileSystemEntry): Promise<FileSystemEntry[]> {
  const [reader, all] = [(folder as FileSystemDirectoryEntry).createReader(), [] as FileSystemEntry[]];
  for (;;) {
    const more = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (!more.length) return all;
    all.push(...more);
  }
}

/** The files of the model in the folder, by their paths there; none if it holds no model. */
async function modelIn(folder: FileSystemEntry): Promise<[string, File][]> {
  const top = await entriesOf(folder);
  const graphs = top.find(({ name, isDirectory }) => isDirectory && name === "onnx");
  const entries = [...top, ...(graphs ? await entriesOf(graphs) : [])].filter(({ isFile }) => isFile);
  if (!entries.some(({ name }) => WEIGHTS.test(name))) return [];
  return Promise.all(
    entries.map(async (entry) => [
      entry.fullPath.slice(folder.fullPath.length + 1),
      await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends)),
    ]),
  );
}

/** Passes on to `take` what is no model. */
export function unlessModel(take: Take): Take {
  return async (files, folders) => {
    const parts = files.filter(({ name }) => isGguf(name));
    if (parts.length) {
      choose(choiceOfFiles(parts));
      const rest = files.filter((file) => !parts.includes(file));
      return void ((rest.length || folders.length) && take(rest, folders));
    }
    const found = folders.length === 1 && !files.length ? await modelIn(folders[0]).catch(() => []) : [];
    if (found.length) choose(choiceOfFolder(folders[0].name, found));
    else take(files, folders);
  };
}
