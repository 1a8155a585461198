// Usage: node compile.mjs SOURCE TARGET [SOURCE TARGET ...]. Rewrites zip archives with bytecode for source.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { loadPyodide } from "pyodide";

const python = await loadPyodide();
const compile = python.runPython(`
import ast, importlib.util, marshal, warnings, zipfile
warnings.simplefilter("ignore")

def with_short_docstrings(node):
    if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and (text := ast.get_docstring(node)):
        node.body[0].value.value = text.splitlines()[0]
    # Only statements can hold a docstring, and a walk through expressions too would take far longer.
    for part in ("body", "orelse", "handlers", "finalbody", "cases"):
        for child in getattr(node, part, ()):
            with_short_docstrings(child)
    return node

def compile_archive(is_stdlib):
    with zipfile.ZipFile("/in.zip") as source, zipfile.ZipFile("/out.zip", "w") as target:
        for name in source.namelist():
            native = name.endswith(".so") and "-linux-" in name
            if native or name.endswith((".c", ".h", ".a", ".pyi")) or "/tests/" in name or "/benchmarks/" in name:
                continue
            content = source.read(name)
            if name.endswith(".py"):
                # Docstrings are megabytes of every first visit. Pyodide reads its own, and SymPy fails with none.
                if name.startswith(("sympy/", "tabthink/", "jinja2/", "google/")):
                    content = with_short_docstrings(ast.parse(content))
                optimize = 2 if is_stdlib and not name.startswith(("pyodide", "_pyodide")) else 0
                code = compile(content, name, "exec", dont_inherit=True, optimize=optimize)
                name, content = name + "c", importlib.util.MAGIC_NUMBER + bytes(12) + marshal.dumps(code)
            target.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 9)

compile_archive
`);

const paths = process.argv.slice(2);
for (let index = 0; index < paths.length; index += 2) {
  python.FS.writeFile("/in.zip", readFileSync(paths[index]));
  compile(paths[index].endsWith("python_stdlib.zip"));
  mkdirSync(dirname(paths[index + 1]), { recursive: true });
  writeFileSync(paths[index + 1], python.FS.readFile("/out.zip"));
}
