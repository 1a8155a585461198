/** Files on their way into a draft. All that reads and shows them loads with the first one. */

import { signal } from "@preact/signals";
import type { Attachment, ChatFailure } from "../../generated/protocol";
import type { Progress } from "../../worker/reader/client";
import type { Draft } from "../drafts/draft";
import { t } from "./strings";

/** A file that is waiting to be read, or being read. */
export interface Reading {
  draft: Draft;
  name: string;
  file: File;
  progress?: Progress;
}

export type Problem = string | ChatFailure;

export const readings = signal<Reading[]>([]);
/** A draft for each correction to recognised text that is not yet stored. */
export const correcting = signal<Draft[]>([]);
export const isReading = (draft: Draft): boolean =>
  readings.value.some((each) => each.draft === draft) || correcting.value.includes(draft);

/** The document whose recognised text is open in its draft. A correction changes its `id`, and not the `key`. */
export const reviewing = signal<{ id?: string; key?: string } | null>(null);
export function review({ document }: Attachment): void {
  reviewing.value = { id: document, key: document };
}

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
