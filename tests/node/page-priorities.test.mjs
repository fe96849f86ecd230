// The page's ConfigMap view.

import assert from "node:assert/strict";
import { test } from "node:test";

import { open, url } from "./browser.mjs";
import { examplePath, run } from "./shared.mjs";

const OWN = "10:\n  - .*default-pool.*\n50:\n  - .*spot.*\n";
const UUID = "0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f";
const GROUPS = `eks-base-${UUID}, eks-spot-large-${UUID},\r\n`;
const role = (page, pool, name) => page.locator(`#choices label:has([name="${pool}"][value=${name}])`);

test("it opens on the example, previews a cordon, and shares that as a link", async (t) => {
  const { page, shows, copied, downloaded, editorText, picture } = await open(t);
  await shows("#ranking .good", "default-pool");
  await shows(".cm-line.winner", ".*default-pool.*");
  await shows("#change .added", ".*spot-pool.*");
  await shows("#change", "acts on the cluster's own copy");
  await picture("priorities");
  const text = await editorText();
  await page.locator(".cm-content").press("ControlOrMeta+z");
  assert.equal(await editorText(), text);

  await page.fill("#priority", "1.5");
  await shows("#change .error", "“Priority” must be a whole number");
  await page.fill("#priority", "-1");
  await shows("#change .warning", "with the “Priority” option above 50");
  const command = await copied("Copy command");
  assert.equal(command, "poolwright cordon default-pool --prioritize spot-pool --priority -1");
  assert.match(run(...command.split(" ").slice(1), "-f", examplePath).priorities.after, /^-1:\n {2}- \.\*spot-pool/m);
  assert.match((await downloaded("Download"))[1], /^# The highest[^]*\n-1:\n {2}- \.\*spot-pool\.\*\n/);
  await (await open(t, await copied("Copy link"))).shows("#change .warning", "still wins");
});

test("nothing of the example is mixed into one's own work, and no pool is guessed", async (t) => {
  const { page, shows, lacks, paste, copied, downloaded } = await open(t);
  await shows("#change .added", "spot-pool");
  await paste(OWN);
  await shows("#ranking", "Give the ids");
  await lacks("#change", "poolwright");
  assert.deepEqual([await page.inputValue("#groups"), await page.innerText("#choices")], ["", ""]);
  assert.deepEqual(await downloaded("Download"), ["priorities.yaml", OWN]);

  await page.fill("#groups", GROUPS);
  await shows("#ranking .good", "eks-spot-large");
  assert.deepEqual(await page.locator("#choices code").allInnerTexts(), ["base", "spot-large"]);
  await role(page, "base", "prioritize").click();
  await shows("#change .added", ".*base.*");
  assert.equal(await copied("Copy command"), "poolwright priorities add base");
  assert.deepEqual(await downloaded("Download"), ["priorities.yaml", `${OWN}100:\n  - .*base.*\n`]);

  await page.fill("#namespace", "scaler");
  await page.locator(".cm-content").press("ControlOrMeta+End");
  await page.keyboard.type("# ours\n");
  await shows("#change .diff", "# ours");
  const [, manifest] = await downloaded("Download manifest");
  assert.match(manifest, /^apiVersion: v1\n[^]*namespace: "scaler"\ndata:\n {2}priorities: \|\n {4}10:\n[^]*\.\*base/);
  await paste(manifest);
  await lacks("#manifest", "ConfigMap");
  await shows("#ranking .good", "eks-base");
});

test("a reload and Back keep the text, the groups, the choices, the tab and the theme", async (t) => {
  const { page, shows, paste, copied, editorText } = await open(t);
  const isOwnWork = async () => {
    await shows("#change .snippet", "poolwright priorities add base --priority 70");
    const fields = [await editorText(), await page.inputValue("#groups"), await page.inputValue("#priority")];
    assert.deepEqual(fields, [OWN, GROUPS.replace("\r", ""), "70"]);
    assert.ok(await role(page, "base", "prioritize").locator("input").isChecked());
  };
  await paste(OWN);
  await page.fill("#groups", GROUPS);
  // The edits after this make the link in the address stale.
  await copied("Copy link");
  await role(page, "base", "prioritize").click();
  await page.fill("#priority", "70");
  await page.click("#theme");
  await page.click("#tab-resizer");
  await page.fill("[name=nodes]", "7");
  for (const leave of [() => page.reload(), () => page.goto(`${url}style.css`).then(() => page.goBack())]) {
    await leave();
    await shows("#estimate", "for 7 nodes");
    assert.equal(await page.getAttribute("html", "data-theme"), "dark");
    await page.click("#tab-priorities");
    await isOwnWork();
    await page.click("#tab-resizer");
  }

  await page.goto(`${url}#${new URLSearchParams({ text: "5:\r\n- linked\r\n", groups: "linked-1" })}`);
  await shows("#ranking .good", "linked-1");
  await page.goBack();
  await isOwnWork();
  await page.click("#load-example");
  await shows("#ranking .good", "gke-shop-default-pool");
  await page.goBack();
  await isOwnWork();
});

test("the text can be cut short and typed over at full speed", async (t) => {
  const { page, shows, editorText } = await open(t);
  const typed = "{10: [base], 20: [spot], 30: [a-much-longer-pattern]}";
  await page.locator(".cm-content").fill(`${"# padding\n".repeat(8)}10: [spot]`);
  await page.fill("#groups", "spot-1");
  await shows(".cm-line.winner", "spot");
  await page.locator(".cm-content").press("ControlOrMeta+a");
  await page.keyboard.type(typed);
  assert.equal(await editorText(), typed);
  await shows("#ranking .good", "20");
});

test("a dropped ConfigMap or values file is edited, and comes back with its own line ends", async (t) => {
  const { page, shows, drop, choose, downloaded } = await open(t);
  const values = "ca:\r\n  replicaCount: 1\r\n  expanderPriorities: |-\r\n    10:\r\n      - .*spot.*\r\n";
  await page.click("#tab-cluster");
  await drop("values.yaml", values);
  await page.fill("#groups", GROUPS);
  await shows(".cm-line.winner", ".*spot.*");
  await role(page, "base", "prioritize").click();
  await shows("#change .added", ".*base.*");
  assert.deepEqual(await downloaded("Download"), ["values.yaml", `${values}    100:\r\n      - .*base.*\r\n`]);

  const manifest = (rule) => `kind: ConfigMap\nmetadata: {name: cluster-autoscaler-priority-expander}\ndata: {priorities: "7: [${rule}]"}`;
  await drop("map.yaml", [...Buffer.from(`\ufeff${manifest("base")}`, "utf16le")]);
  await shows("#ranking .good", "eks-base");
  for (const rule of ["spot", "base"]) {
    await choose("#priorities-file", "map.yaml", manifest(rule));
    await shows("#ranking .good", `eks-${rule}`);
    assert.equal(await page.inputValue("#priorities-file"), "");
  }
  await drop("other.yaml", "extraArgs: {v: 4}\n");
  await shows("#lint .error", "other.yaml: these Helm values have no expanderPriorities");
});

test("findings are underlined, text is never markup, and a long rule leaves “wins” in view", async (t) => {
  const { page, shows, picture } = await open(t, url, { colorScheme: "dark" });
  const markup = "<img/src=x/onerror=alert>";
  await page.locator(".cm-content").fill("10:\n- '*spot*'\n");
  await shows(".cm-lintRange-error", "*spot*");
  await picture("finding-dark");
  await page.locator(".cm-content").fill(`10:\n- '${markup}|${"long".repeat(100)}'\n`);
  await page.fill("#groups", markup);
  await shows("#ranking .good", markup);
  assert.equal(await page.locator("main img:not(.cm-widgetBuffer)").count(), 0);
  assert.ok(await page.locator("#ranking .table").evaluate((it) => it.scrollWidth <= it.clientWidth));
  await picture("long-rule-dark");

  const hostile = await open(t, `${url}#text=&cordon=${encodeURIComponent("a;reboot")}&prioritize=b`);
  await hostile.shows("#change", "+100:");
  assert.equal(await hostile.button("Copy command").count(), 0);
});

test("group ids are read however they were copied", async (t) => {
  const { page, shows, paste } = await open(t);
  await paste(OWN);
  for (const [at, ids] of ["A\tB", "A B", '[\n  "A",\n  "B"\n]', "['A', 'B']", "- A\n- B"].entries()) {
    await page.fill("#groups", ids.replace("A", `spot-${at}`).replace("B", "base"));
    await shows("#ranking .good", `spot-${at}`);
    assert.deepEqual(await page.locator("#ranking td:nth-child(2)").allInnerTexts(), [`spot-${at}`, "base"]);
  }
});
