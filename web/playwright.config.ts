import { defineConfig } from "@playwright/test";
import { launchOptions } from "./tests/browser.ts";

const port = process.env.PLAYGROUND_PORT ?? "4719";
// Every test runs under a sub-path, as on GitHub Pages.
const base = "/some/folder/";
const url = `http://127.0.0.1:${port}${base}`;

export default defineConfig({
  testDir: "tests",
  forbidOnly: true,
  timeout: 90_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  use: { baseURL: url, viewport: { width: 1440, height: 900 }, launchOptions },
  // Vite allows one preview at a time, and a killed one leaves its lock behind.
  webServer: {
    command: `vite preview --host 127.0.0.1 --port ${port} --strictPort --base ${base} --bypass-lock`,
    url,
    gracefulShutdown: { signal: "SIGTERM", timeout: 5000 },
  },
});
