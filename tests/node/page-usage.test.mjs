// The page's Right-size and What if choices, against the command.

import assert from "node:assert/strict";
import { test } from "node:test";

import { openCluster, write } from "./browser.mjs";
import { example, examplePath, run } from "./shared.mjs";

test("Right-size draws usage against requests, and gives the command's edits", async (t) => {
  const { page, shows, showsAll, show, lacks, copied, choose, picture } = await openCluster(t);
  const report = run("rightsize", "-f", examplePath);
  await show("rightsize");
  await showsAll("#summary", [report.headline, ...report.summary]);
  assert.equal(await page.locator(".node.removable").count(), report.spare_nodes.length);
  assert.deepEqual((await copied("Copy step")).split("\n"), report.edits.flatMap((edit) => edit.commands));
  await picture("rightsize");

  const { workload, cpu_millicores: cpu } = report.containers.find((it) => it.action === "lower");
  await page.fill("[name=search]", workload);
  await lacks(".usage", report.containers.find((it) => it.workload !== workload).workload);
  const width = async (kind) => (await page.locator(`.usage .track i.${kind}`).first().boundingBox()).width;
  assert.ok(Math.abs((await width("cpu")) / (await width("requested")) - cpu.used / cpu.current) < 0.01);
  await shows(".usage", `CPU uses ${cpu.used}m`);

  await page.fill("[name=search]", "");
  await show("optimize");
  await page.selectOption("[name=only_pool]", "default-pool");
  await page.check("[name=with_rightsize]");
  await page.fill("[name=survive]", "hpa-max");
  const both = run("optimize", "default-pool", "--rightsize", "--survive", "hpa-max", "-f", examplePath);
  await showsAll("#summary", [both.headline, "hpa-maxyes", ...both.edits.flatMap((edit) => edit.commands)]);

  await show("rightsize");
  await choose("#files", "plain.json", JSON.stringify(JSON.parse(example).items));
  await shows("#summary .error", /no usage.*open a file from poolwright snapshot --prometheus/);
});

test("What if combines its choices, and keeps them through a reload", async (t) => {
  const { page, shows, showsAll, show, dropPaths, picture } = await openCluster(t);
  const showsAnswer = async (...flags) => {
    const { headline, scenarios: [scenario] } = run("what-if", ...flags, "-f", examplePath);
    await showsAll("#summary", [scenario.name + (scenario.survives ? "yes" : "no"), headline]);
    const lost = await page.locator("button.node.blocked").evaluateAll((all) => all.map((it) => it.title.split(" ")[0]));
    assert.deepEqual([lost.toSorted(), await page.locator(".node.new").count()], [scenario.nodes_lost.toSorted(), scenario.nodes_added]);
    return scenario;
  };
  await show("what-if");
  await shows("#summary", "Choose what happens");
  await page.selectOption("[name=lose_zone]", "each");
  await shows("#summary .error", (await showsAnswer("--lose-zone", "each")).down[0]);

  await page.selectOption("[name=lose_zone]", "");
  await page.check("[name=lose_spot]");
  const template = { metadata: { labels: { app: "search" } }, spec: { containers: [{ name: "main", resources: { requests: { cpu: "2" } } }] } };
  const spec = { replicas: 4, selector: { matchLabels: { app: "search" } }, template };
  const manifest = write("search.json", JSON.stringify({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "search" }, spec }));
  await dropPaths(manifest);
  assert.ok((await showsAnswer("--lose-spot", "--apply", manifest)).nodes_added > 0);
  await page.reload();
  await showsAnswer("--lose-spot", "--apply", manifest);
  await picture("what-if");
});
