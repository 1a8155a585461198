/** A draft's holds on its stored documents. They cover the times when the draft itself is not stored. */

import { hold } from "../../worker/holds";

/** Removes what nothing holds any more. Its code loads on demand. */
export const sweep = (): Promise<unknown> =>
  import("../documents/release").then(({ sweep }) => sweep(), console.error);

export class Holds {
  readonly #taken = new Map<string, Promise<() => void>>();

  /** Holds these documents, and no others. */
  set(ids: string[]): void {
    const dropped = [...this.#taken].filter(([id]) => !ids.includes(id));
    for (const id of ids) if (!this.#taken.has(id)) this.#taken.set(id, hold(id));
    for (const [id] of dropped) this.#taken.delete(id);
    if (dropped.length) void Promise.all(dropped.map(async ([, release]) => (await release)())).then(sweep);
  }

  /** Those that are held, but are not stored. */
  async missing(): Promise<string[]> {
    const held = [...this.#taken];
    if (!held.length) return [];
    await Promise.all(held.map(([, release]) => release));
    const stored = await (await import("../../worker/documents")).ids();
    return held.flatMap(([id]) => (stored.includes(id) ? [] : id));
  }
}
