import type { Attachment } from "../../generated/protocol";
import type { Job } from "./messages";

/** What Run finds in its working folder. A second `sales.csv` is `sales (2).csv`, as in documents/scope.py. */
export async function filesOf(attachments: Attachment[]): Promise<Job["files"]> {
  const files: [string, Blob][] = [];
  const [names, documents] = [new Set<string>(), new Set<string>()];
  for (const { name, text, document } of attachments) {
    if (document && documents.has(document)) continue;
    if (document) documents.add(document);
    const stem = name.replace(/(?<=[^/])\.[^./]+$/, "");
    let own = stem;
    for (let count = 2; names.has(own + name.slice(stem.length)); count++) own = `${stem} (${count})`;
    names.add(own + name.slice(stem.length));
    const made: [string, Blob][] = document
      ? ((await (await import("../../worker/documents")).get(document))?.files ?? [])
      : [[name, new Blob([text])]];
    // Each of a document's files is named after it: `book.xlsx` gives `book.Sheet1.csv`.
    for (const [file, blob] of made)
      files.push([file.startsWith(stem) ? own + file.slice(stem.length) : file, blob]);
  }
  return Promise.all(files.map(async ([name, blob]) => [name, await blob.arrayBuffer()]));
}
