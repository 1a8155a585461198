import { defineConfig } from "vitest/config";

export default defineConfig({
  oxc: { jsx: { importSource: "preact" } },
  test: {
    include: ["tests/web/*.test.{ts,tsx}"],
    environment: "jsdom",
    setupFiles: "tests/web/setup.ts",
    isolate: false,
    maxWorkers: 1,
    testTimeout: 120_000,
  },
});
