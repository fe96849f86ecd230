import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { inspect } from "node:util";

import { Cluster } from "poolwright";
import { root, target } from "./shared.mjs";

const plane = spawn(`${target}/debug/shop`, { stdio: ["pipe", "pipe", "inherit"] });
const lines = createInterface(plane.stdout)[Symbol.asyncIterator]();
await lines.next();
after(() => plane.stdin.end());

/** Starts the example shop afresh, and gives its kubeconfig. */
async function shop(kind = "cramped") {
  plane.stdin.write(`${kind}\n`);
  return (await lines.next()).value;
}

const cordoned = async (cluster) => (await cluster.pools()).pools.reduce((sum, it) => sum + it.cordoned, 0);

test("a migration and its rollback", async () => {
  const cluster = await Cluster.connect({ kubeconfig: await shop("roomy") });
  const [rules, steps] = [await cluster.showPriorities(), []];
  await assert.rejects(cluster.migrate(["spot-pool"], { to: ["default-pool"] }), { code: "migration-blocked" });

  const done = await cluster.migrate(["default-pool"], { to: ["spot-pool"], soak: "0", onProgress: (it) => steps.push(it.step) });
  assert.deepEqual([done.evicted.length, steps.filter((it) => it === "evicted").length], [18, 18]);
  assert.equal(await cordoned(cluster), 4);
  await cluster.rollback(done.id, { soak: "0" });
  assert.deepEqual([await cordoned(cluster), await cluster.showPriorities()], [0, rules]);
});

test("a single replica is surged by default, and one harm can be allowed", async () => {
  let cluster = await Cluster.connect({ kubeconfig: await shop("roomy") });
  const events = [];
  const move = (options) => cluster.migrate(["default-pool"], { to: ["spot-pool"], soak: 0, ...options });
  await assert.rejects(move({ noSurge: true, noDowntime: true }), { code: "migration-blocked" });
  assert.deepEqual((await move({ onProgress: (it) => events.push(it) })).surges, ["shop/mailer"]);
  const steps = events.filter((it) => it.message.includes("shop/mailer")).map((it) => it.step);
  assert.deepEqual(steps.filter((it) => ["surged", "evicted"].includes(it)), ["surged", "evicted"]);

  cluster = await Cluster.connect({ kubeconfig: await shop("roomy") });
  const nodes = ["c5jn", "w8lp"].map((suffix) => `gke-shop-spot-pool-b83d09c4-${suffix}`);
  const drain = (allow) => cluster.drain(nodes, { soak: 0, deadline: "1h", allow });
  const { findings } = await drain(["emptydir-data=shop/web"]).catch((it) => it);
  assert.match(findings.find((it) => it.code === "emptydir-data").help, /`allow: \["emptydir-data=shop\/thumbnails"\]`/);
  assert.equal((await drain(["emptydir-data=shop/thumbnails"])).evicted.length, 2);
});

test("a drain's plan survives JSON, and is applied", async () => {
  const cluster = await Cluster.connect({ kubeconfig: await shop("roomy") });
  const plan = await cluster.proposeDrain([], { pools: ["default-pool"], soak: "0", allow: ["lands-on-spot"] });
  const done = await cluster.apply(JSON.parse(JSON.stringify(plan)));
  assert.deepEqual([done.evicted.length, await cordoned(cluster)], [18, 4]);
  assert.equal((await cluster.status()).operations[0].id, done.id);
});

test("a proposal is saved as a plan, and applied", async () => {
  const cluster = await Cluster.connect({ kubeconfig: await shop() });
  const plan = await cluster.proposeOptimization({ pools: ["default-pool"], machineTypes: ["e2-standard-4"], soak: 0 });
  const { moves } = await (await cluster.snapshot()).previewPlan(plan);
  const { evicted } = await cluster.apply(JSON.parse(JSON.stringify(plan)));
  assert.deepEqual(evicted.toSorted(), moves.map((it) => it.pod).toSorted());
  assert.deepEqual([evicted.length > 0, await cordoned(cluster)], [true, 1]);
});

test("a rebalance is proposed and run, and then repeated by its controller", async () => {
  const [cluster, stop] = [await Cluster.connect({ kubeconfig: await shop("roomy") }), new AbortController()];
  const options = { minNodeAge: 0, soak: 0, maxNodes: 1, allow: ["lands-on-spot"] };
  const plan = await cluster.proposeRebalance(options);
  const done = await cluster.rebalance(options);
  assert.deepEqual(done.nodes.map((it) => it.name), plan.approval.nodes);
  assert.deepEqual([done.evicted.length > 0, await cordoned(cluster)], [true, 1]);

  const onProgress = ({ step }) => step === "drained" && stop.abort();
  const rebalance = { min_node_age: 0, soak: 0, max_nodes: 1, allow: options.allow, cool_down: 0 };
  await cluster.runControllers({ rebalance, signal: stop.signal, onProgress });
  assert.equal(await cordoned(cluster), 2);
});

test("a failure says what was done, in JavaScript's words", async () => {
  const cluster = await Cluster.connect({ kubeconfig: await shop() });
  const error = await cluster.migrate(["default-pool"], { to: ["none"], capacityTimeout: 1 }).catch((it) => it);
  assert.deepEqual([error.code, error.operation.evicted, error.operation.reverted], ["no-capacity", [], true]);
  assert.match(error.help, /`noReserve: true`/);
});

test("a signal or a callback that throws stops it, and leaves one operation", async () => {
  const cluster = await Cluster.connect({ kubeconfig: await shop() });
  // With nowhere to go it cannot end by itself, so the timer shows that the loop is free.
  const stuck = (options) =>
    cluster.migrate(["default-pool", "spot-pool"], { to: ["none"], deleteEmptydirData: true, ...options });
  await assert.rejects(stuck({ onProgress: () => JSON.parse("{") }), SyntaxError);
  const late = await stuck({ signal: AbortSignal.timeout(500) }).catch((it) => it);
  assert.deepEqual([late.name, late.code, late.cause.name], ["AbortError", "cancelled", "TimeoutError"]);
  await assert.rejects(stuck({ signal: AbortSignal.abort("shutdown") }), { code: "cancelled", cause: "shutdown" });
  assert.equal((await cluster.history()).operations.length, 1);
  await cluster.undo();
  assert.equal(await cordoned(cluster), 0);
});

test("the controllers run until they are stopped, and the example exits by itself", async () => {
  const [kubeconfig, stop] = [await shop(), new AbortController()];
  const cluster = await Cluster.connect({ kubeconfig });
  const report = await cluster.runControllers({ annotator: {}, signal: stop.signal, onProgress: () => stop.abort() });
  assert.ok(report.annotated > 0);

  const env = { ...process.env, KUBECONFIG: kubeconfig };
  const run = spawnSync(process.execPath, [`${root}docs/examples/held-nodes.mjs`, "5000"], { env, timeout: 50_000 });
  assert.equal(run.status, 0, `${run.stderr}`);
  assert.match(`${run.stdout}`, /a month is held/);
});

test("credentials come from memory, and a cluster shows only where it leads", async () => {
  const bytes = readFileSync(await shop());
  const kubeconfig = JSON.parse(bytes);
  const [{ server, "certificate-authority": path }, { token }] = [kubeconfig.clusters[0].cluster, kubeconfig.users[0].user];
  const login = { server, certificateAuthority: readFileSync(path) };
  const tokens = ["expired", token];
  for (const options of [
    { kubeconfig },
    { kubeconfig: bytes },
    { kubeconfig: `${bytes}` },
    { ...login, token },
    { ...login, token: async () => tokens.shift() },
  ]) {
    const cluster = await Cluster.connect(options);
    assert.equal((await cluster.pools()).pools.length, 3);
    assert.deepEqual({ ...cluster }, { server, context: options.kubeconfig ? "test" : null });
  }
  assert.deepEqual(tokens, []);

  const cause = new Error("the vault is sealed");
  const locked = await Cluster.connect({ ...login, token: () => Promise.reject(cause) });
  await assert.rejects(locked.pools(), { code: "unauthorized", cause });
});

test("no error repeats a credential", async () => {
  const text = "kind: Config\nusers:\n- name: me\n  user:\n    token: hunter2\n";
  for (const options of [
    { kubeconfig: text },
    { kubeconfig: `${text}  - ]` },
    { kubeconfig: [text] },
    { kubeconfig: { users: "hunter2" } },
    { kubeconfig: text, context: text },
    { concurrency: "hunter2" },
    { server: "ftp://me:hunter2@127.0.0.1" },
    { server: "127.0.0.1:1", token: "hunter2\nhunter2" },
    text,
  ]) {
    await assert.rejects(Cluster.connect(options), (error) => !inspect(error).includes("hunter2"));
  }
});
