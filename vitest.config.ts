import { defineConfig } from "vitest/config";

export default defineConfig(({ mode }) => ({
  test: {
    // test/cluster needs a kube-apiserver, so it runs only as `npm run test:cluster`.
    include: [mode === "cluster" ? "test/cluster/**/*.test.ts" : "test/**/*.test.ts"],
    exclude: mode === "cluster" ? [] : ["test/cluster/**"],
    globalSetup: "test/support/global-setup.ts",
    setupFiles: "test/support/file-setup.ts",
    // Most tests wait on servers and child processes, which need cores too.
    maxWorkers: 2,
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
}));
