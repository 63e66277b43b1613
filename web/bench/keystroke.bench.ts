// Times what a keystroke costs in the built playground's worker: reading the new text, checking it and tracing a query.
import { test } from "@playwright/test";

const WARM_UPS = 30;
const ROUNDS = 100;

const times = (number: number, text: (at: number) => string) =>
  Array.from({ length: number }, (_, at) => text(at)).join("");
const rewrites = times(20, (at) => `    rewrite name exact app${at}.example.test app${at}.shop.svc.cluster.local\n`);
const hosts = times(62, (at) => `        10.0.1.${at} host${at}.example.test\n`);
const stubZones = times(
  20,
  (at) => `site${at}.internal:53 {\n    errors\n    cache 30\n    forward . 10.1.${at}.53\n}\n`,
);
const corefile = `.:53 {
    errors
    health
    ready
${rewrites}    hosts {
${hosts}        fallthrough
    }
    kubernetes cluster.local in-addr.arpa ip6.arpa {
        pods insecure
        fallthrough in-addr.arpa ip6.arpa
    }
    prometheus :9153
    forward . /etc/resolv.conf
    cache 30
    loop
    reload
    loadbalance
}
${stubZones}`;

test("check plus query", async ({ page }) => {
  await page.goto("./");
  await page.locator(".dig").waitFor();
  const all = await page.evaluate(
    async ({ url, corefile, rounds }) => {
      const worker = new Worker(url, { type: "module" });
      const reply = () =>
        new Promise<{ value: { inputs: unknown } }>((resolve, reject) => {
          worker.onmessage = ({ data }) => (data.failure ? reject(new Error(data.failure.message)) : resolve(data));
        });
      await reply();
      const milliseconds = [];
      for (let round = 0; round < rounds; round++) {
        const files = [{ name: "Corefile", text: `${corefile}# ${round}`, role: "auto" }];
        const start = performance.now();
        worker.postMessage({ name: "read", args: [{ files, isFolder: false, settings: {} }] });
        const { inputs } = (await reply()).value;
        worker.postMessage({ name: "check", args: [inputs] });
        await reply();
        worker.postMessage({ name: "query", args: [inputs, { name: "app7.example.test" }] });
        await reply();
        milliseconds.push(performance.now() - start);
      }
      return milliseconds;
    },
    { url: page.workers()[0]?.url() ?? "", corefile, rounds: WARM_UPS + ROUNDS },
  );
  const sorted = all.slice(WARM_UPS).toSorted((a, b) => a - b);
  const figures = { first: all[0], fastest: sorted[0], median: sorted[ROUNDS / 2], p95: sorted[ROUNDS * 0.95] };
  const text = Object.entries(figures).map(([name, time]) => `${name} ${time?.toFixed(1)} ms`);
  console.log(`check plus query on ${corefile.split("\n").length - 1} lines: ${text.join(", ")} (target 16 ms)`);
});
