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
  fullyParallel: true,
  workers: "100%",
  use: { baseURL: url, launchOptions },
  projects: [
    { name: "desktop", use: { viewport: { width: 1360, height: 860 } } },
    // The tag marks the tests on which the width has no bearing.
    { name: "phone", use: { viewport: { width: 360, height: 740 }, hasTouch: true }, grepInvert: /@anywidth/ },
  ],
  // Vite allows one preview at a time, and a killed one leaves its lock behind.
  webServer: {
    command: `vite preview --host 127.0.0.1 --port ${port} --strictPort --base ${base} --bypass-lock`,
    url,
    gracefulShutdown: { signal: "SIGTERM", timeout: 5000 },
  },
});
