import { execSync } from "node:child_process";

/** The system's Chromium, or the browser that CHROMIUM names. */
export const launchOptions = {
  executablePath: process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic"],
};
