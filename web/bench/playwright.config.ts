import tests from "../playwright.config.ts";

export default { ...tests, testDir: ".", testMatch: "*.bench.ts", webServer: { ...tests.webServer, cwd: ".." } };
