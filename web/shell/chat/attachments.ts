import type { Attachment } from "../../generated/protocol";
import type { Draft } from "../drafts/draft";
import { t } from "./strings";

/** Twice what the largest context holds. */
const SIZE_LIMIT_KB = 256;
const COUNT_LIMIT = 10;

/** Adds the files that can be added to a chat's draft, and says what is wrong with the others. */
export async function attach(draft: Draft, files: File[]): Promise<string[]> {
  const problems: string[] = [];
  for (const file of files) {
    const read = await attachmentOf(file);
    const attachments = draft.attachments.value;
    if (attachments.length >= COUNT_LIMIT) return [...problems, t.tooMany(COUNT_LIMIT)];
    if (typeof read === "string") problems.push(read);
    else draft.change({ attachments: [...attachments, read] });
  }
  return problems;
}

async function attachmentOf(file: File): Promise<Attachment | string> {
  if (file.size > SIZE_LIMIT_KB * 1024) return t.tooLarge(file.name, SIZE_LIMIT_KB);
  // Unlike Blob.text, a FileReader heeds the byte-order mark of UTF-16, which Windows programs write.
  const reader = new FileReader();
  reader.readAsText(file);
  await new Promise((resolve) => reader.addEventListener("loadend", resolve));
  const text = reader.result;
  if (typeof text !== "string") return t.unreadable(file.name);
  if (text.includes("\0") || text.includes("\uFFFD")) return t.notText(file.name);
  return { name: file.name, text: text.replace(/\r\n?/g, "\n") };
}
