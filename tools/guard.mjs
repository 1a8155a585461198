// A Vite plugin that makes web/network/guard.ts the first import of every worker.

import { fileURLToPath } from "node:url";
import { normalizePath } from "vite";

const GUARD = fileURLToPath(new URL("../web/network/guard.ts", import.meta.url));

export function guard() {
  let entries = [];
  return {
    name: "tabthink-guard",
    buildStart({ input }) {
      entries = Object.values(input).map(normalizePath);
    },
    transform(code, id) {
      if (!entries.includes(id)) return null;
      return { code: `import ${JSON.stringify(GUARD)};${code}`, map: null };
    },
  };
}
