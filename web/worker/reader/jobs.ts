// What reader.js is asked, and what it answers.
import type { Attachment, ChatFailure } from "../../generated/protocol";

export type Job =
  /** Reads a file, and stores it. */
  | { name: string; file: Blob }
  /** Reads a stored document of version 1 again, and stores it under the same id. */
  | { again: string }
  /** Draws a page of a PDF. */
  | { file: Blob; page: number };

export interface Progress {
  done: number;
  total: number;
  /** Without one, it counts pages or sheets. */
  stage?: "downloading" | "recognising";
}

export type Fault = "unstarted" | "unread" | "unstored";

export interface Outcome {
  attachment?: Attachment;
  picture?: ImageData;
  /** Where text recognition runs, once it has been used. */
  device?: "webgpu" | "wasm";
  /** The file was refused. */
  failure?: ChatFailure;
  /** The reader itself failed. */
  fault?: Fault;
}
