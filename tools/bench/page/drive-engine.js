// Sends requests straight to engine.js, with no Python and no page. `task_of` in tools/bench/engine.py makes a task.

/** Copies the model's files from /files/ into the origin's private file system. */
export async function store({ files }) {
  const root = await navigator.storage.getDirectory();
  for (const file of files) {
    const handle = await root.getFileHandle(file, { create: true });
    await (await fetch(`/files/${file}`, { cache: "no-store" })).body.pipeTo(await handle.createWritable());
  }
}

/** Gives the answer to each request after the first, which opens the model. Only compiling is waited for. */
export async function drive({ graph, requests }) {
  const worker = new Worker("/engine.js", { type: "module" });
  const bytes = Uint8Array.from(atob(graph), (character) => character.charCodeAt(0));
  const masksOf = ({ rows }) => rows?.map?.(({ draw }) => draw.mask && Uint8Array.from(draw.mask));
  const compiles = (id) => requests[id]?.op.startsWith("compile");
  const send = (first) => {
    for (let id = first; id < requests.length; id++) {
      const request = JSON.stringify({ id, ...requests[id] });
      worker.postMessage({ request, buffers: id ? masksOf(requests[id]) : [bytes] });
      if (compiles(id)) return;
    }
  };
  const answers = [];
  let unanswered = requests.filter(({ op }) => op !== "abandon").length;
  await new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => {
      const { id, value, error } = JSON.parse(data);
      if (error || (compiles(id) && value)) reject(new Error(error ?? value));
      answers[id] = value ?? null;
      if (compiles(id)) send(id + 1);
      if (--unanswered === 0) resolve();
    };
    send(0);
  }).finally(() => worker.terminate());
  return answers.slice(1);
}
