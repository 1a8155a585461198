// dist/checker.js: a second Python, with SymPy, which answers [question, answer] with [verdict, detail].
import type { CheckerAnswer } from "./host/checker";
import { startPython } from "./python";

const CHECK = `
import dataclasses, json
from tabthink.check.answers import check_answer
lambda request: json.dumps(dataclasses.astuple(check_answer(*json.loads(request))))
`;

const started = startPython().then(async ({ pyodide, require }) => {
  await require("maths");
  return pyodide.runPython(CHECK) as (request: string) => string;
});

self.onmessage = async ({ data }) => {
  const answer: CheckerAnswer = await started
    .then((check) => ({ verdict: check(data) }))
    .catch((cause) => ({ error: String(cause) }));
  self.postMessage(answer);
};
