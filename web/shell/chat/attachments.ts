/** Files on their way into a draft. All that reads and shows them loads with the first one. */

import { signal } from "@preact/signals";
import type { Attachment } from "../../generated/protocol";
import type { Progress } from "../../worker/reader/jobs";
import type { Draft } from "../drafts/draft";

/** A file that is waiting to be read, or being read. */
export interface Reading {
  draft: Draft;
  name: string;
  file: File;
  progress?: Progress;
}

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

export const byName = <T extends { name: string }>(files: T[]): T[] =>
  files.toSorted((one, other) => one.name.localeCompare(other.name, undefined, { numeric: true }));
