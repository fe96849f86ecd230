// The files and settings that the page takes, good and bad.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { folder, open, openCluster, write } from "./browser.mjs";
import { example, examplePath, run } from "./shared.mjs";

const { items } = JSON.parse(example);
const ofKind = (kind) => items.filter((it) => it.kind === kind);
const listOf = (objects) => JSON.stringify({ apiVersion: "v1", kind: "List", items: objects });

test("a setting that is cleared stays cleared through a reload, and needs the file no more", async (t) => {
  const { page, shows, show } = await openCluster(t);
  const settings = { pool_label: "topology.kubernetes.io/zone", spot_labels: "kubernetes.io/os", autoscaler_version: "1.30" };
  await page.click("#settings summary");
  await show("blockers");
  for (const [name, value] of Object.entries(settings)) {
    await page.fill(`[name=${name}]`, value);
  }
  await page.setInputFiles("#files", write("gone.json", example));
  await shows("#source", "gone.json");
  await shows("#summary", "autoscaler 1.30");
  await shows(".pool h3", "us-central1");
  rmSync(`${folder}/gone.json`);
  for (const name of Object.keys(settings)) {
    await page.fill(`[name=${name}]`, "");
  }
  for (const next of [() => page.reload(), () => {}]) {
    await shows("#source", "gone.json");
    await shows(".pool h3", "default-pool");
    await shows("#summary", "autoscaler 1.34");
    await shows("#costs", run("cost", "-f", examplePath).headline);
    await next();
  }
});

test("a fresh dump of the same cluster keeps the choices", async (t) => {
  const { page, shows, choose } = await openCluster(t);
  await page.selectOption("#from", "highmem-pool");
  await page.check("[name=force]");
  await choose("#files", "later.json", example.replaceAll(/(gke-shop-[a-z]+-pool-\w+)-(\w{4})"/g, '$1-new$2"'));
  await shows("button.node.leaving, button.node.blocked", "new");
  assert.deepEqual([await page.inputValue("#from"), await page.isChecked("[name=force]")], ["highmem-pool", true]);
});

test("pods that a dump does not show are unknown, and not none", async (t) => {
  const { page, shows, choose, show } = await openCluster(t);
  await show("requests");
  const system = ofKind("Pod").filter((pod) => pod.metadata.namespace === "kube-system");
  const lists = [["Node", ofKind("Node")], ["Pod", system], ["DaemonSet", []], ["Pod", []], ["DaemonSet", []]];
  const clusterInfo = lists.map(([kind, objects]) => JSON.stringify({ apiVersion: "v1", kind: `${kind}List`, items: objects })).join("\n");
  for (const [name, dump] of [["nodes.json", listOf(ofKind("Node"))], ["info.json", clusterInfo]]) {
    await choose("#files", name, dump);
    await shows("#source", `${name}: 9 nodes, pods unknown`);
    await shows("#cluster-error .warning", "the command under “To make a complete dump”");
    await shows(".pool", "CPU unknown");
    await page.locator("button.node").first().click();
    await shows("#detail", "pods unknown");
  }
  assert.doesNotMatch(await page.innerText("#cluster"), /\b0 pods|poolwright /);
});

test("every good price file counts, each bad one is named, and a discount counts as it is typed", async (t) => {
  const { page, shows, drop } = await openCluster(t);
  const good = write("good.csv", "item,hourly\ne2-standard-4,1\n");
  const latin = write("latin.csv", Buffer.from("item,hourly\npool/café,1\n", "latin1"));
  await page.setInputFiles("#prices", [write("bad.csv", "item,hourly\nvcpu,cheap\n"), good, latin]);
  await shows("#price-error", /bad\.csv: line 2, column.*cheap.*latin\.csv.*not UTF-8/);
  await shows("#costs", run("cost", "--prices", good, "-f", examplePath).headline);

  const yaml = "version: 1\nprices:\n- {item: pool/highmem-pool, hourly: 2}\n";
  await drop("ours.yaml", yaml);
  await shows("#price-files", "Remove ours.yaml");
  await page.locator("[name=discount]").pressSequentially("12.5");
  await shows("#costs", run("cost", "--prices", good, "--prices", write("ours.yaml", yaml), "--discount", "12.5", "-f", examplePath).headline);
});

test("a dropped folder is read as -f reads it, and an error is brought into view", async (t) => {
  const { page, shows, dropPaths, isInView } = await openCluster(t);
  write("dump/nodes.json", listOf(ofKind("Node")));
  write("dump/shop/pods.json.gz", gzipSync(listOf(ofKind("Pod"))));
  ["dump/shop/logs.txt", "dump/values.yaml", "notes/todo.txt"].forEach((name) => write(name, "replicas: 2\n"));
  write("dump/.git/broken.json", "{");
  await dropPaths(`${folder}/dump`);
  await shows("#source", `dump: 9 nodes, ${ofKind("Pod").length} pods`);

  await shows("#costs", "by workload");
  await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
  await dropPaths(`${folder}/notes`);
  await shows("#cluster-error", "notes: the folder holds no JSON or YAML");
  assert.ok(await isInView("#cluster-error .error"));
});

test("priorities that are not UTF-8 are refused, and the text stays", async (t) => {
  const { shows, drop, editorText } = await open(t);
  await shows("#ranking .good", "default-pool");
  const before = await editorText();
  await drop("latin.yaml", [...Buffer.from("# café\n10: [a]\n", "latin1")]);
  await shows("#file-error", /latin\.yaml.*not UTF-8 or UTF-16/);
  assert.equal(await editorText(), before);
});

test("a bad option is named by its label, and advice names the page's own controls", async (t) => {
  const { page, shows, show } = await openCluster(t);
  await page.selectOption("#to", { label: "a new pool…" });
  await page.fill("[name=new_pool]", "fresh");
  await page.fill("[name=machine]", "homemade");
  await shows("#summary .error", "the “Machine type” of a new pool lists");
  await show("optimize");
  await page.fill("[name=max_pools]", "-1");
  await shows("#summary .error", "“Most pools” must be a whole number");
});
