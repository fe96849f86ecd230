// The preview page, in a real browser. With SCREENSHOTS=FOLDER it saves what it sees.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

import { example, root } from "./shared.mjs";

async function serve() {
  const server = spawn(process.execPath, [`${root}wasm/page/build.mjs`, "serve", "0"], { stdio: ["ignore", "pipe", "inherit"] });
  return { server, url: `${await once(server.stdout, "data")}`.trim() };
}

const { server, url } = await serve();
after(() => server.kill());
const args = ["--disable-gpu", "--disable-background-networking"];
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args });
after(() => browser.close());

async function open(t, address = url, options = {}) {
  const permissions = ["clipboard-read", "clipboard-write"];
  const context = await browser.newContext({ viewport: { width: 1280, height: 860 }, permissions, ...options });
  const [page, problems] = [await context.newPage(), []];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(problems, []);
  });
  await page.goto(address);
  const shows = (where, hasText) => page.locator(where, { hasText }).first().waitFor();
  const copied = async (button) => {
    await page.getByRole("button", { name: button }).click();
    await shows("#toast", "Copied");
    return page.evaluate(() => navigator.clipboard.readText());
  };
  const picture = async (name) => {
    if (process.env.SCREENSHOTS) {
      await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });
    }
  };
  return { page, problems, shows, copied, picture };
}

test("it opens on the example, previews a cordon, and shares that as a link", async (t) => {
  const { page, shows, copied, picture } = await open(t);
  await shows("#ranking .good", "default-pool");
  await shows(".cm-line.winner", ".*default-pool.*");
  await shows("#change .added", ".*spot-pool.*");
  await picture("priorities");

  await page.fill("#priority", "40");
  await shows("#change .warning", "still wins");
  assert.equal(await copied("Copy command"), "poolwright cordon default-pool --prioritize spot-pool --priority 40");
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  assert.match(readFileSync(await download.path(), "utf8"), /^# The highest[^]*\n40:\n {2}- \.\*spot-pool\.\*\n/);
  await page.click("#share");
  await (await open(t, page.url())).shows("#change .warning", "still wins");
});

test("findings are underlined as you type, and text is never markup", async (t) => {
  const { page, shows, picture } = await open(t, url, { colorScheme: "dark" });
  const markup = "<img src=x onerror=alert>";
  await page.locator(".cm-content").fill("10:\n- '*spot*'\n");
  await shows(".cm-lintRange-error", "*spot*");
  await picture("finding-dark");
  await page.locator(".cm-content").fill(`10:\n- '${markup}'\n`);
  await page.fill("#groups", markup);
  await shows("#ranking .good", markup);
  assert.equal(await page.locator("main img:not(.cm-widgetBuffer)").count(), 0);

  const hostile = await open(t, `${url}#text=&cordon=${encodeURIComponent("a;reboot")}&prioritize=b`);
  await hostile.shows("#change", "+100:");
  assert.ok(await hostile.page.isDisabled("#copy-command"));
});

test("nothing can leave the browser, even from a worker", async (t) => {
  const { page, problems, shows } = await open(t);
  await shows("#ranking .good", "default-pool");
  for (const place of [page, ...page.workers()]) {
    assert.equal(await place.evaluate((own) => fetch(own).then(() => "sent", () => "refused"), url), "refused");
  }
  assert.equal(page.workers().length, 2);
  assert.match(problems.splice(0).join(), /Content Security Policy/);
});

test("the cluster view shows a plan, blockers and costs, by keyboard alone", async (t) => {
  const { page, shows, picture } = await open(t);
  await page.focus("#tab-priorities");
  await page.keyboard.press("ArrowRight");
  await shows("#summary", "18 pods to move, and 1 node to add");
  await shows("#costs", "$1,083 a month");
  assert.deepEqual([await page.locator(".node.leaving").count(), await page.locator(".node.new").count()], [4, 1]);
  await page.locator("h1").click();
  await picture("cluster");
  await page.locator("button.node").first().focus();
  await page.keyboard.press("ArrowRight");
  await shows("#detail", "9mzq");

  await page.selectOption("#from", "spot-pool");
  await page.selectOption("#to", "default-pool");
  await shows(".node.blocked", "stuck");
  await page.focus("#overlay :checked");
  await page.keyboard.press("ArrowRight");
  await shows("#summary", "removable");
  await page.click("#theme");
  await picture("blockers-dark");
});

test("a dropped snapshot of 1,000 nodes and 30,000 pods is drawn, and a bad one explained", async (t) => {
  const { page, shows, picture } = await open(t);
  const drop = (text) =>
    page.evaluate((content) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([content], "big.json"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }, text);
  const { items } = JSON.parse(example);
  const [node, pod] = ["Node", "Pod"].map((kind) => items.findLast((it) => it.kind === kind));
  const nodes = Array.from({ length: 1000 }, (_, at) => {
    const labels = { ...node.metadata.labels, "cloud.google.com/gke-nodepool": `pool-${at % 4}` };
    return { ...node, spec: {}, metadata: { name: `n${at}`, labels } };
  });
  const pods = Array.from({ length: 30_000 }, (_, at) => {
    const containers = [{ name: "main", resources: { requests: { cpu: `${20 + (at % 5) * 20}m`, memory: "200Mi" } } }];
    return { ...pod, metadata: { ...pod.metadata, name: `p${at}` }, spec: { containers, nodeName: `n${at % 1000}` } };
  });
  await drop(JSON.stringify([...nodes, ...pods]));
  await shows("#summary", "7,500 pods to move");
  await shows("#costs", "pool-3");
  assert.equal(await page.locator("button.node").count(), 1000);
  await picture("large");

  await drop("NAME   STATUS   ROLES   AGE   VERSION\nn1   Ready   <none>   1d   v1.34.3\n");
  await shows("#cluster-error", "table");
  await shows("#source", "30,000 pods");
});

test("the resizer's ranges are plotted, and every view fits a narrow screen", async (t) => {
  const { page, shows, picture } = await open(t);
  await page.click("#tab-resizer");
  await shows("#ranges", "At 100 nodes, 500m to 700m");
  await picture("resizer");
  await page.fill("[name=cpu]", "lots");
  await shows("#ranges .error", "lots");
  await page.fill("[name=cpu]", "1");
  await page.selectOption("[name=estimator]", "exponential");
  await page.setViewportSize({ width: 360, height: 740 });
  for (const [tab, content] of Object.entries({ priorities: "#change pre", cluster: ".bars", resizer: "svg" })) {
    await page.click(`#tab-${tab}`);
    await page.locator(content).first().waitFor();
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), tab);
    await picture(`narrow-${tab}`);
  }
});

test("a server that is told to end leaves nothing listening", async () => {
  const other = await serve();
  const { status } = await fetch(other.url);
  other.server.kill();
  assert.deepEqual([status, await once(other.server, "exit")], [200, [0, null]]);
  await assert.rejects(fetch(other.url));
});
