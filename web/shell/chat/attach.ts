/** Loads the code that reads and shows documents, with the first file. */

import type { Draft, Problem } from "../drafts/draft";
import { readings } from "./attachments";
import { t } from "./strings";

export const documents = () => import("../documents/attaching");

/** Adds the files that can be read to a chat's draft, and says what is wrong with the others. */
export async function attach(
  draft: Draft,
  files: File[],
  folders: FileSystemEntry[] = [],
): Promise<Problem[]> {
  // At once, so that a message which is sent now waits for them.
  const added = files.map((file) => ({ draft, file, name: file.name }));
  readings.value = [...readings.value, ...added];
  try {
    return await (await documents()).readAll(draft, added, folders);
  } catch {
    draft.queued.value = null;
    readings.value = readings.value.filter((each) => !files.includes(each.file));
    return [t.noReader];
  }
}
