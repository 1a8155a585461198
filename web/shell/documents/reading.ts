/** Has files read, one at a time, by a worker that lives only while it has work. */

import { batch } from "@preact/signals";
import type { Attachment } from "../../generated/protocol";
import { Reader } from "../../worker/reader/client";
import { type Reading, readings, review } from "../chat/attachments";
import type { Draft, Problem } from "../drafts/draft";
import { storeLater } from "../models/offline";
import { t } from "./strings";

export const COUNT_LIMIT = 200;
const IDLE_MS = 20_000;
/** Hidden files, and the locks that Office leaves beside an open file. */
const UNSEEN = /(?:^|\/)(?:\.|~\$)/;

const reader = new Reader();
let idle = 0;
let last: Promise<unknown> = Promise.resolve();
let current: File | null = null;

export async function readAll(
  draft: Draft,
  chosen: Reading[],
  folders: FileSystemEntry[],
): Promise<Problem[]> {
  const dropped = (await Promise.all(folders.map((folder) => within(draft, folder)))).flat();
  const all = [...chosen, ...dropped].flatMap((reading) => {
    const path = reading.file.webkitRelativePath.replace(/^[^/]*\//, "");
    return UNSEEN.test(path) ? [] : { ...reading, name: path || reading.name };
  });
  const others = readings.value.filter((each) => !chosen.includes(each));
  const count =
    all.length + draft.attachments.value.length + others.filter((each) => each.draft === draft).length;
  if (count > COUNT_LIMIT) {
    draft.queued.value = null;
    readings.value = others;
    return [t.tooMany(COUNT_LIMIT)];
  }
  readings.value = [...others, ...all];
  const outcomes = all.map((reading) => {
    const outcome = last.then(() => read(reading));
    last = outcome.catch(() => {});
    return outcome;
  });
  const problems = (await Promise.all(outcomes)).flatMap((problem) => problem ?? []);
  storeLater();
  return problems;
}

/** A message that waits for the file goes on waiting. */
export function addToDraft(draft: Draft, attachment: Attachment): void {
  const [queued, attachments] = [draft.queued.value, draft.attachments.value];
  if (attachments.some((each) => each.document === attachment.document)) return;
  batch(() => {
    draft.change({ attachments: [...attachments, attachment] });
    draft.queued.value = queued;
  });
}

/** Cancels all the draft's files that are not yet read. */
export function cancel(draft: Draft): void {
  const running = readings.value.some((each) => each.draft === draft && each.file === current);
  draft.queued.value = null;
  readings.value = readings.value.filter((each) => each.draft !== draft);
  if (running) reader.close();
}

async function read({ draft, name, file }: Reading): Promise<Problem | undefined> {
  if (!readings.value.some((each) => each.file === file)) return;
  clearTimeout(idle);
  current = file;
  const { attachment, failure, fault } = await reader.ask({ name, file }, (progress) => {
    readings.value = readings.value.map((each) => (each.file === file ? { ...each, progress } : each));
  });
  current = null;
  idle = setTimeout(() => reader.close(), IDLE_MS);
  return batch(() => {
    readings.value = readings.value.filter((each) => each.file !== file);
    if (attachment) addToDraft(draft, attachment);
    if (attachment?.recognised) review(attachment);
    // A waiting message must not go without its file, nor with recognised text that the user has not seen.
    if (failure || fault || attachment?.recognised) draft.queued.value = null;
    return failure ?? (fault && t.faults(name)[fault]);
  });
}

/** The files under a dropped folder, by their paths within it. */
async function within(draft: Draft, entry: FileSystemEntry): Promise<Reading[]> {
  const name = entry.fullPath.replace(/^\/[^/]*\/?/, "");
  if (UNSEEN.test(name)) return [];
  if (entry.isFile)
    return [
      { draft, name, file: await new Promise((...ends) => (entry as FileSystemFileEntry).file(...ends)) },
    ];
  const [reader, found] = [(entry as FileSystemDirectoryEntry).createReader(), [] as Reading[]];
  while (found.length <= COUNT_LIMIT) {
    const entries = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (!entries.length) break;
    for (const inner of entries) if (found.length <= COUNT_LIMIT) found.push(...(await within(draft, inner)));
  }
  return found;
}
