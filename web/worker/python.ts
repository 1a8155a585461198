// Starts Pyodide from the site's own files.
import type { loadPyodide, PyodideAPI, PyodideConfig } from "pyodide";
import runtime from "../generated/runtime.json";
import { importModule, packaged, siteUrl } from "./site";

export type Group = Exclude<keyof typeof runtime.groups, "boot">;

export interface Python {
  pyodide: PyodideAPI;
  /** Installs a group of wheels, once. */
  require(group: Group): Promise<void>;
}

type Runtime = { default: NonNullable<PyodideConfig["createPyodideModule"]> };

/** Pyodide reads a wheel's name from the end of its address, and a bundler may have renamed the file. */
const wheelUrl = (path: string) => (packaged ? `${siteUrl(path)}#${path}` : siteUrl(path));

export async function startPython(): Promise<Python> {
  const interpreter = importModule<Runtime>(`${runtime.pyodide}pyodide.asm.mjs`);
  const loader = await importModule<{ loadPyodide: typeof loadPyodide }>(`${runtime.pyodide}pyodide.mjs`);
  // Pyodide adds the binary's name to this, and a fragment leaves the address what it was.
  const indexURL = `${siteUrl(`${runtime.pyodide}pyodide.asm.wasm`)}#`;
  const pyodide = await loader.loadPyodide({
    indexURL,
    createPyodideModule: async (settings) => (await interpreter).default(settings),
    stdLibURL: siteUrl(runtime.stdlib),
    lockFileContents: JSON.stringify(runtime.lock),
    packageBaseUrl: indexURL,
    // These load while the interpreter starts.
    packages: runtime.groups.boot.map(wheelUrl),
    stdout: () => {},
  });

  /** These wheels need nothing but unpacking. */
  async function install(group: Group): Promise<void> {
    const paths = runtime.groups[group];
    for (const response of await Promise.all(paths.map((path) => fetch(siteUrl(path))))) {
      if (!response.ok) throw new Error(`${response.url}: HTTP ${response.status}`);
      const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
      pyodide.unpackArchive(await response.arrayBuffer(), "zip", { extractDir });
    }
    pyodide.runPython("import importlib; importlib.invalidate_caches()");
  }

  const installed = new Map<Group, Promise<void>>();
  return {
    pyodide,
    require(group) {
      const work = installed.get(group) ?? install(group);
      installed.set(group, work);
      work.catch(() => installed.delete(group));
      return work;
    },
  };
}
