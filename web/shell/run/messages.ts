/** What passes between the page and the sandbox. */

export interface Job {
  code: string;
  /** Print the value of a last expression, as a model expects of its calls. */
  echo: boolean;
  /** The script of the sandbox's worker. */
  worker: ArrayBuffer;
  /** Pyodide's four files and its lock file, then the wheels. */
  loader: ArrayBuffer;
  runtime: ArrayBuffer;
  binary: ArrayBuffer;
  stdlib: ArrayBuffer;
  lock: string;
  wheels: ArrayBuffer[];
  /** Wheels with compiled parts, which must be unpacked. */
  compiled: ArrayBuffer[];
  /** For the working folder, by name. */
  files: [string, ArrayBuffer][];
}

export type Report =
  | { kind: "started" | "cut" | "finished" }
  | { kind: "output" | "figure" | "failed" | "crashed"; text: string };
