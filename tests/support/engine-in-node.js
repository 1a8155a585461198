// Gives dist/engine.js what it needs of a browser, and drives it. See `run_on_lavapipe` in engine.py.
import { openAsBlob, readFileSync } from "node:fs";
import { create, globals } from "webgpu";

const [engine, folder, driver] = process.argv.slice(1);
const root = { getFileHandle: (name) => ({ getFile: () => openAsBlob(`${folder}/${name}`) }) };
const navigator = { gpu: create([]), userAgent: "Node", storage: { getDirectory: () => root } };
Object.defineProperty(globalThis, "navigator", { value: navigator });
Object.assign(globalThis, globals, {
  self: globalThis,
  location: new URL("http://localhost/engine.js"),
  FileSystemSyncAccessHandle: class {},
  Worker: class {
    constructor() {
      self.postMessage = (data) => this.onmessage({ data });
    }
    postMessage = (data) => self.onmessage({ data });
    terminate() {}
  },
});
Map.groupBy ??= (items, keyOf) =>
  Array.from(items).reduce(
    (map, item) => map.set(keyOf(item), [...(map.get(keyOf(item)) ?? []), item]),
    new Map(),
  );

const importText = (file) =>
  import(`data:text/javascript,${encodeURIComponent(readFileSync(file, "utf-8"))}`);
await importText(engine);
const answers = await (await importText(driver)).drive(JSON.parse(readFileSync(0)));
process.stdout.write(JSON.stringify(answers), () => process.exit());
