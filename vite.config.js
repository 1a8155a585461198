import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";
import { guard } from "./tools/guard.mjs";
import { licenses } from "./tools/licenses.mjs";
import { pwa } from "./tools/pwa.mjs";

// The wheel builds the site elsewhere, since dist/ is where the wheel itself goes.
const dist = process.env.TABTHINK_SITE ?? fileURLToPath(new URL("dist", import.meta.url));

const pages = ["index", "erase"].map((name) => fileURLToPath(new URL(`web/${name}.html`, import.meta.url)));

const gatherer = licenses();

export default defineConfig({
  root: "web",
  base: "./",
  publicDir: "../.build/public",
  plugins: [gatherer.page, pwa(dist)],
  build: { outDir: dist, emptyOutDir: true, target: "es2022", rolldownOptions: { input: pages } },
  // Workers keep their names, at the top of the site: worker.js is a published address.
  worker: {
    format: "es",
    plugins: () => [guard(), gatherer.worker()],
    rolldownOptions: { output: { entryFileNames: "[name].js" } },
  },
});
