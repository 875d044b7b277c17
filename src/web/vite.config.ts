import { defineConfig } from "vite";

export default defineConfig({
  // Relative, so that a proxy can serve the page under any path.
  base: "./",
  logLevel: "warn",
  build: {
    outDir: "../../dist/web",
    emptyOutDir: true,
    // The first versions with `light-dark()`.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    license: { fileName: "licenses.md" },
  },
  server: { proxy: { "/api/v1": "http://127.0.0.1:8080" } },
});
