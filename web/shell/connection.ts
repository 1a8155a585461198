/** The page's one line to the worker. Importing this module starts the worker. */

import { batch } from "@preact/signals";
import { Connection } from "../client/connection";
import { workerName } from "../worker/handheld";

export type { EventOf } from "../client/connection";

export const { send, ask, on, onAny, onRestart } = new Connection(
  () => new Worker(new URL("../worker/worker.ts", import.meta.url), { type: "module", name: workerName() }),
  batch,
);
