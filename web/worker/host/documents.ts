// Stored documents, for Python. Values cross as JSON text, and files as base64 within it.
import { get, put } from "../documents";

export async function read(id: string): Promise<string> {
  return (await get(id))?.json.text() ?? "null";
}

/** Files are taken while they fit in `room` bytes, the smallest first. */
export async function files(id: string, room: number): Promise<string> {
  const taken: [string, string][] = [];
  for (const [name, blob] of ((await get(id))?.files ?? []).sort(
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
