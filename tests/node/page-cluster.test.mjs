// The page's cluster view. What it says is compared with what the command says of the same dump.

import assert from "node:assert/strict";
import { test } from "node:test";

import { open, openCluster, write } from "./browser.mjs";
import { example, examplePath, run } from "./shared.mjs";

const TYPE = "node.kubernetes.io/instance-type";

/** The example, with a machine type that has no price on the nodes that `isUnpriced` picks. */
function withUnpriced(isUnpriced) {
  const dump = JSON.parse(example);
  for (const { metadata } of dump.items.filter((it) => it.kind === "Node" && isUnpriced(it.metadata.name))) {
    metadata.labels[TYPE] = "homemade";
  }
  return JSON.stringify(dump);
}

test("a plan, a node's detail and the blockers are reached by keyboard alone", async (t) => {
  const { page, shows, copied, picture } = await open(t);
  await page.focus("#tab-priorities");
  await page.keyboard.press("ArrowRight");
  await shows("#summary", "18 pods");
  await shows("#costs", "$968 a month");
  assert.deepEqual([await page.locator(".node.leaving").count(), await page.locator(".node.new").count()], [4, 1]);
  await page.locator("h1").click();
  await picture("cluster");
  await page.getByRole("button", { name: "Show the other 12" }).press("Enter");
  assert.equal(await page.locator(".moves tbody tr").count(), 18);
  await shows(".moves tbody tr:nth-child(7):focus", "shop/");

  await page.locator("button.node").first().focus();
  await page.keyboard.press("ArrowRight");
  await shows("#detail", /9mzq.*e2-standard-4 · \$97\.\d\d a month/);
  await shows("button.node:focus small", "9mzq");
  await page.focus("#overlay :checked");
  await page.keyboard.press("ArrowRight");
  await shows("#summary", "Rules of cluster autoscaler 1.34");
  const fixes = run("blockers", "-f", examplePath).causes.flatMap((cause) => cause.fixes);
  assert.equal(await copied("Copy fix"), fixes[0].command);
  await page.click("#theme");
  await picture("blockers-dark");
});

test("a single replica is surged unless that is turned off, and one harm can be allowed", async (t) => {
  const { page, shows, showsAll, lacks, picture } = await openCluster(t);
  const summary = (...flags) => run("migrate", "default-pool", "--to", "spot-pool", "-f", examplePath, ...flags).summary;
  await showsAll("#summary", summary());
  await page.check("[name=no_surge]");
  await shows("#obstacles", "leave out the “No surge” option");
  await showsAll("#summary", summary("--no-surge"));
  await page.check("[name=no_downtime]");
  await showsAll("#summary", ["It cannot run", ...summary("--no-surge", "--no-downtime")]);

  await page.uncheck("[name=no_surge]");
  await page.selectOption("#from", "spot-pool");
  await page.selectOption("#to", "default-pool");
  await shows("#summary .error", "emptydir-data=shop/thumbnails in the “Allow” option");
  await picture("refused");
  await page.fill("[name=allow]", "emptydir-data=shop/thumbnails");
  await lacks("#summary .error", "emptyDir");
  await shows("#obstacles .info", "emptyDir");
  await page.fill("[name=allow]", "");
  await shows("#summary .error", "cache in the “Disposable emptyDirs” option");
  await page.fill("[name=emptydirs]", "cache");
  await lacks("#summary .error", "emptyDir");
});

test("with no price at all, no total is shown as a number", async (t) => {
  const { page, showsAll, show, picture } = await openCluster(t);
  const dump = write("unpriced.json", withUnpriced(() => true));
  await page.setInputFiles("#files", dump);
  const cost = run("cost", "-f", dump);
  assert.equal(cost.total_monthly, null);
  await showsAll("#costs", [cost.headline]);
  await showsAll("#summary", [run("migrate", "default-pool", "--to", "spot-pool", "-f", dump).cost.headline]);
  const texts = () => page.locator("#summary, #obstacles, #costs .card:first-child").allInnerTexts();
  assert.doesNotMatch(`${await texts()}`, /\$0\b|null|NaN|undefined/);
  await picture("unpriced");
  await show("blockers");
  await showsAll("#summary", [run("blockers", "-f", dump).headline]);
  assert.doesNotMatch(`${await texts()}`, /\$0\b|null|NaN|undefined/);
});

test("partly priced answers carry the command's qualifiers, until a price file fills the gap", async (t) => {
  const { page, shows, showsAll, show, lacks, choose, button } = await openCluster(t);
  const dump = write("partial.json", withUnpriced((name) => /9mzq|highmem/.test(name)));
  await page.setInputFiles("#files", dump);
  const cost = run("cost", "--by", "namespace", "-f", dump);
  await showsAll("#costs", [cost.headline, ...cost.notes, ...[...cost.rows, ...cost.pools].map((it) => it.name + it.monthly_text)]);
  await shows("#costs .bars", "at least $");
  const autopilot = run("cost", "autopilot", "-f", dump);
  await showsAll("#costs", [...autopilot.notes, ...autopilot.totals.map((it) => it.name + it.monthly_text)]);
  await shows("#costs", "the “Price file” option");

  await page.selectOption("#from", "spot-pool");
  await page.selectOption("#to", "default-pool");
  const plan = run("migrate", "spot-pool", "--to", "default-pool", "-f", dump);
  await showsAll("#summary", ["It cannot run", ...plan.summary, plan.cost.headline]);
  await shows(".node.blocked", "stuck");
  await shows(".moves tbody tr:first-child", "(blocked)");

  await show("blockers");
  const blockers = run("blockers", "-f", dump);
  await showsAll("#summary", [blockers.headline, ...blockers.notes]);
  await showsAll("#obstacles", blockers.causes.map((cause) => cause.headline));
  await page.fill("[name=flags]", "--scale-down-utilization-threshold=0.9");
  await shows("#summary", run("blockers", "--autoscaler-flag", "scale-down-utilization-threshold=0.9", "-f", dump).headline);

  await choose("#prices", "prices.csv", "machine_type,hourly\nhomemade,cheap\n");
  await shows("#price-error", /prices\.csv: .*cheap/);
  const prices = write("prices.csv", "machine_type,hourly\nhomemade,1\n");
  await page.setInputFiles("#prices", prices);
  const { headline } = run("cost", "--prices", prices, "-f", dump);
  await shows("#costs", headline);
  await lacks("#price-error", "cheap");

  await page.reload();
  await shows("#source", "partial.json: 9 nodes");
  await shows("#costs", headline);
  await shows("#summary", "threshold=0.9");
  assert.deepEqual([await page.inputValue("#from"), await page.inputValue("#to")], ["spot-pool", "default-pool"]);
  await button("Remove prices.csv").press("Enter");
  assert.equal(await page.locator("#prices:focus").count(), 1);
  await shows("#costs", cost.headline);
});

test("an empty pool can be named and given a machine type", async (t) => {
  const { page, shows, showsAll, picture } = await openCluster(t);
  await page.selectOption("#to", { label: "a new pool…" });
  await page.fill("[name=new_pool]", "fresh");
  await page.check("[name=force]");
  const migrate = (...more) => run("migrate", "default-pool", "--to", "fresh", "-f", examplePath, ...more);
  await showsAll("#summary", ["unknown", ...migrate("--force").summary]);

  await page.locator("#machines option[value=n2-standard-8]").waitFor({ state: "attached" });
  await page.uncheck("[name=force]");
  await page.fill("[name=machine]", "n2-standard-8");
  await page.check("[name=spot]");
  const plan = migrate("--pool-shape", "fresh=n2-standard-8,spot");
  await showsAll("#summary", [...plan.summary, plan.cost.headline]);
  await shows(".pool", `freshno nodes yet · ${plan.growth[0].nodes} to add`);
  await page.fill("[name=labels]", "team=data, tier=2");
  await page.fill("[name=taints]", "team=data:NoSchedule");
  await showsAll("#summary", migrate("--pool-shape", "fresh=n2-standard-8,spot,label:team=data,label:tier=2,taint:team=data:NoSchedule").summary);
  await shows("#cluster", "untolerated taint {team: data}");
  await picture("new-pool");
});

test("Optimize shows today's pools beside the proposed ones, the saving and the commands", async (t) => {
  const { page, shows, showsAll, show, copied, picture } = await openCluster(t);
  await show("optimize");
  const best = run("optimize", "-f", examplePath);
  await shows("#summary", best.headline);
  await showsAll(".pool:has(h3:text-is('Today'))", best.current_pools.map((pool) => pool.name + pool.machine_type));
  await showsAll(".pool:has(h3:text-is('Proposed'))", best.pools.map((pool) => pool.name));
  const steps = [...best.prepare, best.migrate[0], ...best.create, best.migrate[1], ...best.finish];
  assert.deepEqual(await page.locator("#summary pre").allTextContents(), steps);
  assert.equal(await copied("Copy step"), steps[0]);
  await picture("optimize");

  await page.selectOption("[name=only_pool]", "default-pool");
  await page.selectOption("[name=emit]", "terraform");
  await page.fill("[name=headroom]", "12,5%");
  await page.fill("[name=machine_types]", "n2d-*");
  await page.check("[name=allow_spot]");
  const flags = "default-pool --emit terraform --headroom 12.5 --machine-type n2d-* --spot".split(" ");
  const narrowed = run("optimize", ...flags, "-f", examplePath);
  await showsAll("#summary", [narrowed.headline, ...narrowed.create]);
  await page.fill("[name=headroom]", "100");
  await shows("#summary .error", "the headroom cannot be 100%");
});

test("a file that fails is named and changes nothing, and one name can be opened twice", async (t) => {
  const { page, shows, lacks, choose } = await openCluster(t);
  const node = (name) => JSON.stringify({ apiVersion: "v1", kind: "Node", metadata: { name, labels: { team: name } } });
  await page.check("[name=force]");
  await page.setInputFiles("#files", [write("good.json", node("red")), write("table.txt", "NAME   STATUS\nn1   Ready\n")]);
  await shows("#cluster-error", /^errortable\.txt: .*table printed by kubectl/);
  await page.fill("#pool-label", TYPE);
  await shows(".pool h3", "e2-standard-4");
  await lacks("#cluster-error", "table.txt");

  await page.fill("#pool-label", "team");
  for (const name of ["red", "blue"]) {
    await choose("#files", "dump.json", node(name));
    await shows(".pool h3", name);
    assert.equal(await page.inputValue("#files"), "");
  }
  assert.equal(await page.isChecked("[name=force]"), false);
});

test("1,000 nodes and 30,000 pods are drawn, searched and listed to the end", async (t) => {
  const { page, shows, lacks, drop, picture } = await openCluster(t);
  const { items } = JSON.parse(example);
  const [node, pod] = ["Node", "Pod"].map((kind) => items.findLast((it) => it.kind === kind));
  const nodes = Array.from({ length: 1000 }, (_, at) => {
    const labels = { ...node.metadata.labels, "cloud.google.com/gke-nodepool": `pool-${at % 4}` };
    return { ...node, spec: {}, metadata: { name: `n${at}`, labels } };
  });
  const pods = Array.from({ length: 30_000 }, (_, at) => {
    const containers = [{ name: "main", resources: { requests: { cpu: `${20 + (at % 5) * 20}m`, memory: "200Mi" } } }];
    const nodeSelector = at === 29_996 ? { only: "here" } : {};
    const metadata = { ...pod.metadata, name: `p${at}`, namespace: `team-${at % 12}` };
    return { ...pod, metadata, spec: { containers, nodeSelector, nodeName: `n${at % 1000}` } };
  });
  await drop("big.json", JSON.stringify([...nodes, ...pods]));
  await shows("#busy", "Working");
  await shows("#source", "30,000 pods");
  await shows("#costs", "pool-3");
  await page.locator("#busy").waitFor({ state: "hidden" });
  assert.equal(await page.locator("button.node").count(), 1000);
  await shows(".moves tbody tr:first-child", "/p29996");
  await shows(".dense .node.blocked .sign", "!");
  const [error, tiles] = await Promise.all(["#summary .error", "#pools"].map((it) => page.locator(it).first().boundingBox()));
  assert.ok(error.y < tiles.y && tiles.height < page.viewportSize().height);

  await page.locator("button.node").first().click();
  const { y, height } = await page.locator("#detail").boundingBox();
  assert.ok(y >= 0 && y + height <= page.viewportSize().height);
  await picture("large");
  await page.getByRole("button", { name: "Show 500 more of the other 7,494" }).click();
  assert.equal(await page.locator(".moves tbody tr").count(), 506);
  const namespaces = page.locator("#costs .card", { hasText: "by namespace" });
  await namespaces.getByRole("button", { name: "Show the other 4" }).click();
  assert.equal(await namespaces.locator(".rows > span").count(), 12);
  await page.fill("[name=search]", "P29996");
  await lacks("button.node", "n0");
  assert.deepEqual(await page.locator("button.node small").allInnerTexts(), ["n996"]);
});
