// dist/checker.js: a second Python, with SymPy, which answers [question, answer] with [verdict, detail].
import { expose } from "comlink";
import { startPython } from "./python";

const CHECK = `
import dataclasses, json
from tabthink.check.answers import check_answer
lambda request: json.dumps(dataclasses.astuple(check_answer(*json.loads(request))))
`;

const started = startPython().then(async ({ pyodide, require }) => {
  await Promise.all([require("maths"), require("checking")]);
  return pyodide.runPython(CHECK) as (request: string) => string;
});

const checker = {
  /** The request and the verdict are JSON text. */
  check: async (request: string) => (await started)(request),
};

export type Checker = typeof checker;
expose(checker);
