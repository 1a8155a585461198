// The sidebar's search inside stored documents. It scans here, so that their text never enters Python's heap.
import type { Document } from "../../generated/protocol";
import { get } from "../documents";

const EXCERPT_BEFORE = 16;
const EXCERPT_AFTER = 100;
const KEPT_MS = 30_000;

/** Each document's name and text, read once for the many searches that typing a query makes. */
const texts = new Map<string, Promise<{ name: string; text: string; lower: string } | undefined>>();

/** The line of `text` around the place `at`. */
export function excerptOf(text: string, at: number): string {
  const line = text.lastIndexOf("\n", at) + 1;
  const start = Math.max(line, at - EXCERPT_BEFORE);
  const [excerpt] = text.slice(start, at + EXCERPT_AFTER).split("\n");
  return (start > line ? "…" : "") + excerpt.toWellFormed();
}

async function read(id: string) {
  const stored = await get(id);
  if (!stored) return undefined;
  const { name, sections }: Document = JSON.parse(await stored.json.text());
  const text = sections.map((section) => section.text).join("\n");
  return { name, text, lower: text.toLowerCase() };
}

/** For each of these documents that has all the lower-case `terms`: its name, and the text around a match. */
export async function searchFiles(ids: string[], terms: string[]): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  for (const id of ids) {
    if (!texts.has(id)) {
      // One that cannot be read must not hide the chats that match.
      texts.set(
        id,
        read(id).catch(() => undefined),
      );
      setTimeout(() => texts.delete(id), KEPT_MS);
    }
    const file = await texts.get(id);
    const places = terms.map((term) => file?.lower.indexOf(term) ?? -1);
    if (file && !places.includes(-1))
      found.set(id, `${file.name}: ${excerptOf(file.text, Math.max(...places))}`);
  }
  return found;
}
