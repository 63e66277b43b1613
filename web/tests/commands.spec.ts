// Each command line that the page shows is run on the files that it downloads, and must give the page's own result.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Locator, Page } from "@playwright/test";
import { unzipSync } from "fflate";
import type { Request } from "../src/engine/client";
import {
  button,
  chooseExample,
  expect,
  findings,
  forwardingTo,
  logLine,
  open,
  results,
  show,
  tabs,
  test,
} from "./support";

const BINARY = process.env.COREPLAN ?? fileURLToPath(new URL("../../target/debug/coreplan", import.meta.url));

/** The job behind each view. */
const JOBS = { Query: "query", Outage: "moment", Policies: "test", Merge: "merge", Migrate: "migrate", Diff: "diff" };
type View = keyof typeof JOBS;

type Json = Record<string, unknown>;

declare global {
  /** The latest result of each job. */
  var latest: Record<string, Json>;
}

function recordJobs() {
  globalThis.latest = {};
  const post = Worker.prototype.postMessage;
  Worker.prototype.postMessage = function (request: Request) {
    this.addEventListener("message", ({ data }) => Object.assign(latest, { [request.name]: data.value }), {
      once: true,
    });
    post.call(this, request);
  };
}

/** A result without what only one of the two has: the page's extras, whole changed files, and `starts_on`. */
function comparable({ chains, words, diffs, answer, ...rest }: Json): Json {
  if (chains && answer) return answer as Json;
  const changes = (rest.changes as Json[] | undefined)?.map((change) => change.file ?? change);
  const configurations = (rest.configurations as Json[] | undefined)?.map(({ starts_on, ...summary }) => summary);
  return { ...rest, answer, changes, configurations };
}

async function expectSame(page: Page, job: string, pane: Locator, folder: string) {
  const shown = String(await pane.locator(".command code").textContent());
  const command = `${shown.replace("--format text", "")} --format json`;
  const env = { PATH: dirname(BINARY) + delimiter + process.env.PATH };
  const { stdout, stderr } = spawnSync("sh", ["-c", command], { cwd: folder, env, encoding: "utf8" });
  expect(stdout, `${command}\n${stderr}`).not.toBe("");
  const printed = JSON.parse(job === "moment" ? String(stdout.trim().split("\n").at(-1)) : stdout);
  const own = await page.evaluate((name) => latest[name] ?? {}, job);
  const isReply = job === "query" || job === "moment";
  expect(isReply ? printed : comparable(printed), command).toEqual(comparable(own));
}

async function expectCommandsAgree(page: Page, views: View[]) {
  const downloading = page.waitForEvent("download");
  await button(page, "Download all files").click();
  const root = mkdtempSync(join(tmpdir(), "coreplan-"));
  try {
    for (const [path, bytes] of Object.entries(unzipSync(readFileSync(await (await downloading).path())))) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), bytes);
    }
    for (const view of views) {
      await show(page, view);
      await expectSame(page, JOBS[view], results(page), join(root, "coreplan"));
    }
    if (await findings(page).locator(".command").isVisible()) {
      await expectSame(page, "check", findings(page), join(root, "coreplan"));
    }
  } finally {
    rmSync(root, { recursive: true });
  }
}

test.describe("the command lines do what the page does", { tag: "@anywidth" }, () => {
  test.beforeEach(({ page }) => page.addInitScript(recordJobs));

  test("for the examples", async ({ page }) => {
    const examples: Record<string, View[]> = {
      "A hosts block": ["Query", "Merge", "Migrate", "Diff"],
      "The upstreams go silent": ["Outage"],
      "Internal names": ["Policies"],
      k3s: ["Query"],
      AKS: ["Query", "Migrate"],
      EKS: ["Merge", "Outage"],
      "An old Corefile": ["Migrate"],
    };
    await open(page);
    for (const [title, views] of Object.entries(examples)) {
      await chooseExample(page, title);
      await expectCommandsAgree(page, views);
    }
    await button(page, "Apply").click();
    await expectCommandsAgree(page, ["Diff"]);
  });

  test("for mounts, declarations, odd names, the stock, and several configurations", async ({ page }) => {
    const files = {
      "it's -a Corefile":
        ". {\n    hosts {\n        fallthrough\n    }\n    forward . {$UP}\n}\nx.test {\n    widget\n}\n",
      "-more": "log\n",
      hosts: "10.0.0.5 nas.test\n",
      "resolv.conf": "nameserver 10.0.0.6\nsearch corp.test\n",
    };
    const declarations = [
      { kind: "plugin", name: "widget" },
      { kind: "variable", name: "UP", value: "tls://10.0.0.1" },
    ] as const;
    const question = { name: "10.0.0.5", client: "10.1.1.1", namespace: "shop", tcp: true };
    await open(page, tabs(files, { declarations: [...declarations], question, diff: { to: "1.12.0" } }));
    await expectCommandsAgree(page, ["Query", "Merge", "Diff"]);

    const onStock = { platform: "k3s", question: { name: "a.test" }, merge: { emit: "coredns-custom" } } as const;
    await open(page, tabs({ "a.overlay": "log\n" }, onStock));
    await expectCommandsAgree(page, ["Query", "Outage", "Merge"]);

    const sites = {
      "a/Corefile": forwardingTo("10.0.0.1"),
      "b/Corefile": forwardingTo("10.0.0.2"),
      "../before/a/Corefile": forwardingTo("10.0.0.1"),
      "../before/b/Corefile": forwardingTo("10.0.0.9"),
      "a.overlay": "log\n",
      "dns.log": logLine("10.244.0.5", "a.test"),
    };
    for (const isFolder of [false, true]) {
      await open(page, tabs(sites, { isFolder, select: "b/Corefile", question: { name: "a.test" } }));
      await expectCommandsAgree(page, ["Query", "Merge", "Migrate", "Diff"]);
      await expect(page.locator(".change")).toHaveText([/10\.0\.0\.9.*10\.0\.0\.2/]);
    }
  });
});
