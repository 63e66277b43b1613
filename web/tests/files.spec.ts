// A file is known by its content, and advice is something that the page can do.
import { fileURLToPath } from "node:url";
import {
  button,
  drop,
  editor,
  expect,
  expectAccessible,
  field,
  findings,
  forwardingTo,
  notice,
  open,
  replaceText,
  results,
  settled,
  show,
  tab,
  tabs,
  test,
} from "./support";

const ZONE = "$ORIGIN corp.test.\n@ 60 IN SOA ns host 1 60 60 60 60\n@ 60 IN NS ns\nns 60 IN A 10.0.0.8\n";
const CHART = fileURLToPath(new URL("chart", import.meta.url));

test("a tab is read as what it holds, and one that nothing reads leaves the findings alone", async ({ page }) => {
  await open(page);
  await button(page, "New file").click();
  await expect(field(page, "Use as")).toContainText("detect: empty");
  await expect(findings(page)).toContainText("2 warnings");
  await page.keyboard.insertText(ZONE);
  await expect(findings(page)).toContainText("Nothing reads untitled");
  await expect(findings(page)).toContainText("2 warnings");

  await open(page, tabs({ "values.yaml": forwardingTo("10.0.0.1") }, { question: { name: "a.test" } }));
  await expect(page.locator(".headline")).toContainText("10.0.0.1");
  const fields = "Name:         coredns\nNamespace:    kube-system\nLabels:       <none>\nAnnotations:  <none>\n";
  const data = `Data\n====\nCorefile:\n----\n${forwardingTo("10.0.0.2")}\n\nBinaryData\n====\n`;
  await replaceText(page, `${fields}\n${data}\nEvents:  <none>\n`);
  await expect(page.locator(".headline")).toContainText("10.0.0.2");
  await expect(page.locator(".word-plugin")).toHaveText("forward");

  const body = `  metadata {\n    name = "coredns"\n  }\n  data = {\n    Corefile = <<EOT\n${forwardingTo("10.0.0.3")}EOT\n  }\n`;
  await replaceText(page, `resource "kubernetes_config_map" "dns" {\n${body}}\n`);
  await expect(field(page, "File")).toHaveValue("main.tf");
  await expect(page.locator(".headline")).toContainText("10.0.0.3");
});

test("tabs that are named as the Corefile names its files are used", async ({ page }) => {
  const Corefile = `.:53 {
    hosts {
        fallthrough
    }
    file /var/zones/db.corp corp.test
    forward . /etc/resolv.conf
}
import /custom/*.server
`;
  const files = {
    Corefile,
    hosts: "10.0.0.5 nas.test\n",
    "resolv.conf": "nameserver 10.0.0.6\n",
    "nodes.server": "nodes.test {\n    hosts /etc/coredns/more/NodeHosts\n}\n",
    NodeHosts: "10.0.0.7 a.nodes.test\n",
    "zones/db.corp": ZONE,
  };
  await open(page, tabs(files));
  const addresses = { "nas.test": 5, "example.org": 6, "a.nodes.test": 7, "ns.corp.test": 8 };
  for (const [name, last] of Object.entries(addresses)) {
    await field(page, "Name").fill(name);
    await expect(page.locator(".headline")).toContainText(`10.0.0.${last}`);
  }
  await expect(findings(page)).not.toContainText("Nothing reads");
});

test("advice is a button that adds the tab, declares the plugin or opens Migrate", async ({ page }) => {
  const Corefile = `. {
    hosts {
        fallthrough
    }
    file /zones/db.corp corp.test
    forward . {$UP}
}
other.test {
    widget
}
`;
  const flag = /--\w|coreplan \w/;
  const advice = () => page.locator(".outcome").allTextContents();
  await open(page, tabs({ Corefile }, { question: { name: "ns.corp.test" } }));
  expect((await advice()).join()).not.toMatch(flag);
  await button(page, "Declare the plugin widget").click();
  await expect(results(page)).toContainText("/etc/hosts does not list this name");
  expect((await advice()).join()).not.toMatch(flag);
  await expectAccessible(page, "main");

  await findings(page).getByRole("button", { name: "Add db.corp" }).click();
  await page.keyboard.insertText(ZONE);
  await expect(page.locator(".dig")).toContainText("10.0.0.8");
  await findings(page).getByRole("button", { name: "Set UP" }).click();
  await expect(field(page, "UP")).toBeFocused();
  await page.keyboard.insertText("10.0.0.53");
  await field(page, "Name").fill("example.org");
  await expect(page.locator(".headline")).toContainText("10.0.0.53");

  await open(page, tabs({ Corefile: ". {\n    proxy . 10.0.0.1\n}\n" }));
  expect((await advice()).join()).not.toMatch(flag);
  await button(page, "Open Migrate").click();
  await expect(page.locator(".added")).toContainText("forward . 10.0.0.1");
});

test("dropped files open in tabs, each with its use", { tag: "@anywidth" }, async ({ page }) => {
  await open(page, tabs({}, { question: { name: "db.shop.svc.cluster.local" } }));
  await field(page, "Platform").selectOption("k3s");
  await field(page, "Kubernetes").fill("1.27.3");
  await expect(findings(page)).toContainText("CoreDNS 1.10.1");
  await field(page, "Platform").selectOption("");
  await drop(page, {
    "db.yaml": "apiVersion: v1\nkind: Service\nmetadata: {name: db, namespace: shop}\nspec: {clusterIP: 10.96.0.5}\n",
    "my Corefile": "\ufeff. {\r\n\tkubernetes cluster.local\r\n}",
  });
  await expect(results(page).locator(".dig")).toContainText("10.96.0.5");
  await expect(findings(page)).toContainText("coreplan check 'my Corefile' --cluster db.yaml");
  await drop(page, { "a.png": "\0PNG" });
  await expect(notice(page)).toContainText("a.png is not a file of UTF-8 text");
});

test("a dropped chart gives a configuration for each file of values", async ({ page, context }) => {
  await open(page);
  const devtools = await context.newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"] as const) {
    const data = { items: [], files: [CHART], dragOperationsMask: 1 };
    await devtools.send("Input.dispatchDragEvent", { type, x: 200, y: 300, data });
  }
  await expect(button(page, "Workspaces: chart")).toBeVisible();
  await expect(editor(page)).toContainText("upstream: 10.0.0.53");
  const picker = field(page, "Configuration");
  await expect(picker.locator("option")).toHaveCount(2);
  await expect(page.locator(".headline")).toContainText("10.0.0.1");
  await picker.selectOption(await picker.locator("option", { hasText: "prod" }).textContent());
  await expect(page.locator(".headline")).toContainText("10.0.0.2");

  await show(page, "Diff");
  await button(page, "the present text").click();
  await tab(page, "values-prod.yaml").click();
  await replaceText(page, "upstream: 10.0.0.3\n");
  await expect(page.locator(".change")).toHaveText([/rerouted.*10\.0\.0\.2.*10\.0\.0\.3/]);

  const choosing = page.waitForEvent("filechooser");
  await button(page, "Open a folder").click();
  await (await choosing).setFiles(CHART);
  await expect(tab(page, "Query")).toHaveAttribute("aria-selected", "true");
  await settled(page);
  await expect(picker.locator("option")).toHaveCount(2);
});
