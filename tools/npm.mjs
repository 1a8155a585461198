// Usage: node npm.mjs FOLDER LICENSES. Bundles the npm package's client and workers into FOLDER.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "vite";
import { licenses } from "./licenses.mjs";

const [folder, runtimeLicenses] = process.argv.slice(2);
const gatherer = licenses(runtimeLicenses);
const source = (name) => fileURLToPath(new URL(`../web/client/${name}`, import.meta.url));
const common = { configFile: false, logLevel: "warn", base: "./", publicDir: false };
// A script that runs from a blob cannot import its neighbours, so each worker is one file.
const whole = { entryFileNames: "[name].js", codeSplitting: false };

await build({
  ...common,
  plugins: [gatherer.worker()],
  build: {
    outDir: join(folder, "files"),
    emptyOutDir: false,
    target: "es2022",
    modulePreload: false,
    rolldownOptions: { input: source("worker.ts"), output: whole },
  },
  worker: { format: "es", plugins: () => [gatherer.worker()], rolldownOptions: { output: whole } },
});

await build({
  ...common,
  plugins: [gatherer.page],
  build: {
    outDir: folder,
    emptyOutDir: false,
    target: "es2022",
    minify: false,
    lib: { entry: source("index.ts"), formats: ["es"], fileName: () => "index.js" },
    rolldownOptions: { external: ["tabthink:files"], output: { paths: { "tabthink:files": "./files.js" } } },
  },
});
