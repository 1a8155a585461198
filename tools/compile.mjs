// Usage: node compile.mjs SOURCE TARGET [SOURCE TARGET ...]. Rewrites zip archives with bytecode for source.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { loadPyodide } from "pyodide";

const python = await loadPyodide();
const compile = python.runPython(`
import importlib.util, marshal, warnings, zipfile
warnings.simplefilter("ignore")

def compile_archive():
    with zipfile.ZipFile("/in.zip") as source, zipfile.ZipFile("/out.zip", "w") as target:
        for name in source.namelist():
            native = name.endswith(".so") and "-linux-" in name
            if native or name.endswith((".c", ".h", ".a", ".pyi")) or "/tests/" in name or "/benchmarks/" in name:
                continue
            content = source.read(name)
            if name.endswith(".py"):
                code = compile(content, name, "exec", dont_inherit=True)
                name, content = name + "c", importlib.util.MAGIC_NUMBER + bytes(12) + marshal.dumps(code)
            target.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)

compile_archive
`);

const paths = process.argv.slice(2);
for (let index = 0; index < paths.length; index += 2) {
  python.FS.writeFile("/in.zip", readFileSync(paths[index]));
  compile();
  mkdirSync(dirname(paths[index + 1]), { recursive: true });
  writeFileSync(paths[index + 1], python.FS.readFile("/out.zip"));
}
