import tests from "../playwright.config.ts";

export default {
  ...tests,
  testDir: ".",
  testMatch: "*.bench.ts",
  projects: undefined,
  webServer: { ...tests.webServer, cwd: ".." },
};
