import { defineConfig } from "vitest/config";

// Each runs only as `npm run test:<name>`, since it needs more programs or minutes than the rest.
const SEPARATE_SUITES = ["cluster", "live", "package", "runtimes"];

export default defineConfig(({ mode }) => ({
  test: {
    include: [SEPARATE_SUITES.includes(mode) ? `test/${mode}/**/*.test.ts` : "test/**/*.test.ts"],
    exclude: SEPARATE_SUITES.filter((name) => name !== mode).map((name) => `test/${name}/**`),
    globalSetup: "test/support/global-setup.ts",
    setupFiles: "test/support/file-setup.ts",
    // Most tests wait on servers and child processes, which need cores too.
    maxWorkers: 2,
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
}));
