// Usage: node snapshot.mjs TARGET MODULE STDLIB WHEEL... Saves the memory of a Python that has imported MODULE.
import { readFileSync, writeFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const [target, module, stdLibURL, ...wheels] = process.argv.slice(2);
const python = await loadPyodide({ stdLibURL, _makeSnapshot: true });
const extractDir = python.runPython("import site; site.getsitepackages()[0]");
for (const wheel of wheels) python.unpackArchive(new Uint8Array(readFileSync(wheel)), "zip", { extractDir });
// The modules that hold on to the JavaScript host are forgotten, so that the worker imports them with the real one.
python.runPython(`
import importlib, sys, types
importlib.invalidate_caches()
sys.modules["tabthink_host"] = types.ModuleType("tabthink_host")
importlib.import_module("${module}")
for name in [name for name in sys.modules if name.startswith(("tabthink_host", "tabthink.browser"))]:
    del sys.modules[name]
`);
writeFileSync(target, python.makeMemorySnapshot());
