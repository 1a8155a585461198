// The sandbox frame's one script, which the page's policy allows by its hash. It starts the worker and never
// listens to it, so the code that is run there gets no hold on a document.
addEventListener("message", ({ source, data, ports }) => {
  if (source !== parent) return;
  const worker = new Worker(URL.createObjectURL(new Blob([data.worker], { type: "text/javascript" })));
  worker.postMessage(data, [...ports, data.binary, data.stdlib, ...data.wheels]);
});
