// Stored documents, for Python. Values cross as JSON text, and files as base64 within it.
import { get, put, type Stored } from "../documents";
import { hold as holdOne } from "../holds";

/** Those that Undo has brought back, and that there is no room for yet. */
const unsaved = new Map<string, Stored>();
const find = async (id: string) => (await get(id)) ?? unsaved.get(id);

export { keepVectors, vectors } from "../documents";
export { reread } from "../reader/client";

export async function read(id: string): Promise<string> {
  return (await find(id))?.json.text() ?? "null";
}

/** Files are taken while they fit in `room` bytes, the smallest first. */
export async function files(id: string, room: number): Promise<string> {
  const taken: [string, string][] = [];
  for (const [name, blob] of ((await find(id))?.files ?? []).sort(
    (one, other) => one[1].size - other[1].size,
  )) {
    room -= blob.size;
    if (room >= 0) taken.push([name, new FileReaderSync().readAsDataURL(blob).replace(/^[^,]*,?/, "")]);
  }
  return JSON.stringify(Object.fromEntries(taken));
}

/** Never overwrites one. */
export async function add(attachmentJson: string, json: string, filesJson: string): Promise<void> {
  const attachment = JSON.parse(attachmentJson);
  if (await get(attachment.document)) return;
  const files = await Promise.all(
    Object.entries(JSON.parse(filesJson)).map(
      async ([name, base64]): Promise<[string, Blob]> => [
        name,
        await (await fetch(`data:;base64,${base64}`)).blob(),
      ],
    ),
  );
  await put({ attachment, json: new Blob([json]), files });
}

/** Gives the function that ends the holds. */
export async function hold(ids: string): Promise<() => void> {
  const releases = await Promise.all((JSON.parse(ids) as string[]).map(holdOne));
  return () => {
    for (const release of releases) release();
  };
}

/** A blob from the database may not outlive its record. */
async function inMemory({ attachment, json, files }: Stored): Promise<Stored> {
  const copy = async (blob: Blob) => new Blob([await blob.arrayBuffer()]);
  const copies = files.map(async ([name, blob]): Promise<[string, Blob]> => [name, await copy(blob)]);
  return { attachment, json: await copy(json), files: await Promise.all(copies) };
}

/** Copies documents into memory, and gives the function that stores them again. */
export async function setAside(ids: string): Promise<() => Promise<void>> {
  const copies: Stored[] = [];
  for (const id of JSON.parse(ids)) {
    // One that cannot be read is lost already, and must not keep its chat from being deleted.
    const copy = await find(id)
      .then((found) => found && inMemory(found))
      .catch(console.error);
    if (copy) copies.push(copy);
  }
  return async () => {
    for (const copy of copies) unsaved.set(copy.attachment.document, copy);
    for (const copy of copies) {
      if (!(await get(copy.attachment.document))) await put(copy);
      unsaved.delete(copy.attachment.document);
    }
  };
}
