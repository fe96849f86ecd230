// How the cluster view lays out its answers, and how one gets around in them.

import assert from "node:assert/strict";
import { test } from "node:test";

import { openCluster, write } from "./browser.mjs";
import { example, examplePath, run } from "./shared.mjs";

test("amounts are rounded as the command rounds them, and each table of costs adds up", async (t) => {
  const { page, shows } = await openCluster(t);
  // The first is a tie, and the second lies just below one.
  for (const [monthly, text] of [["182.5", "$182"], ["1.005", "$1.00"]]) {
    const hourly = Number(monthly) / 730;
    const prices = write(`${monthly}.csv`, `item,hourly\npool/default-pool,${hourly}\n`);
    const { pools } = run("cost", "--prices", prices, "-f", write("one.json", oneNode()));
    assert.equal(pools[0].monthly_text, text);
    await page.setInputFiles("#prices", prices);
    await shows("#costs", run("cost", "--prices", prices, "-f", examplePath).headline);
    await page.locator("button.node").first().click();
    await shows("#detail", `· ${text} a month`);
  }
  const { headline, idle_hourly } = run("cost", "--prices", write("last.csv", `item,hourly\npool/default-pool,${1.005 / 730}\n`), "-f", examplePath);
  for (const by of ["namespace", "workload"]) {
    await shows(`#costs .card:has-text("by ${by}")`, `(idle)$${Math.round(idle_hourly * 730)}${headline}`);
  }
});

const oneNode = () => JSON.stringify(JSON.parse(example).items.find((it) => it.kind === "Node"));

test("a node's fix is copied by keyboard, and the search finds workloads and causes", async (t) => {
  const { page, shows, lacks, show, copied } = await openCluster(t);
  const found = async (search, gone) => {
    await page.fill("[name=search]", search);
    await lacks("#pools", gone);
    return page.locator("button.node small").allInnerTexts();
  };
  await show("blockers");
  await shows("#summary", "removable");
  assert.deepEqual(await found("emptyDir", "default-pool"), ["c5jn", "w8lp"]);
  await lacks("#obstacles", "lack of room");

  await page.keyboard.press("Tab");
  await page.keyboard.press("Tab");
  await shows("button.node:focus", "c5jn");
  for (const key of ["Enter", "Tab", "Tab"]) {
    await page.keyboard.press(key);
  }
  const { fixes } = run("blockers", "-f", examplePath).causes.find((cause) => cause.code === "local-storage");
  assert.equal(await copied({ click: () => page.keyboard.press("Enter") }), fixes[0].command);
  await page.keyboard.press("Escape");
  await lacks("#detail", "c5jn");
  await shows("button.node:focus", "c5jn");

  await show("requests");
  const running = JSON.parse(example).items.filter((it) => it.kind === "Pod" && it.metadata.name.startsWith("postgres"));
  await shows("#pools", "No node matches");
  await page.fill("[name=search]", "data/postgres");
  await shows("#pools", "highmem-pool");
  assert.deepEqual(await found("data/postgres", "spot-pool"), running.map((pod) => pod.spec.nodeName.slice(-4)).toSorted());
});

test("on EKS, Autopilot takes one line, and many like warnings are shown as one", async (t) => {
  const { page, shows, show, choose, picture } = await openCluster(t);
  const pool = { "eks.amazonaws.com/nodegroup": "web" };
  const labels = { ...pool, "node.kubernetes.io/instance-type": "m5.4xlarge", "topology.kubernetes.io/region": "us-east-1" };
  const status = { allocatable: { cpu: "16", memory: "60Gi", pods: "110" }, conditions: [{ type: "Ready", status: "True" }] };
  const nodes = [0, 1, 2, 3].map((at) => ({ kind: "Node", metadata: { name: `n${at}`, labels }, status }));
  const pods = Array.from({ length: 20 }, (_, at) => ({
    kind: "Pod",
    metadata: { name: `app${at}-0`, namespace: "shop", ownerReferences: [{ kind: "ReplicaSet", name: `app${at}`, controller: true }] },
    spec: { nodeName: `n${at % 4}`, nodeSelector: pool, containers: [{ name: "main", resources: { requests: { cpu: "100m", memory: "100Mi" } } }] },
    status: { phase: "Running" },
  }));
  await choose("#files", "eks.json", JSON.stringify([...nodes, ...pods]));
  const autopilot = '#costs .card:has(h2:has-text("Autopilot"))';
  await shows(autopilot, /^On GKE Autopilot, a monthTo price these pods[^.]*\.$/);
  await show("optimize");
  await shows("#summary", "aws eks create-nodegroup");
  const selecting = page.locator("#summary .warning", { hasText: "selects the pool" });
  assert.equal(await selecting.count(), 1);
  await picture("eks");
  await page.getByRole("button", { name: "Show the other 19 like it" }).click();
  assert.equal(await selecting.count(), 20);

  await page.click("#settings summary");
  await page.fill("[name=region]", "us-central1");
  await shows(`${autopilot} .bars`, "$");
});
