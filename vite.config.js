import { defineConfig } from "vite";

export default defineConfig({
  root: "web",
  base: "./",
  publicDir: "../.build/public",
  build: { outDir: "../dist", emptyOutDir: true, target: "es2022" },
  // Workers keep their names, at the top of the site: worker.js is a published address.
  worker: { format: "es", rolldownOptions: { output: { entryFileNames: "[name].js" } } },
});
