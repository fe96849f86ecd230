// The entry poolwright-wasm/priorities. It has a process to itself, where the whole module is not loaded.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";

import * as native from "poolwright";
import * as small from "../../wasm/dist/wasm/lib/priorities.js";
import * as whole from "../../wasm/dist/wasm/lib/index.js";
import { example, root } from "./shared.mjs";

const bytesOf = (name) => readFileSync(`${root}wasm/glue/${name}_bg.wasm`);

async function serve(t) {
  const files = {
    "/priorities.wasm": bytesOf("priorities"),
    "/poolwright.wasm": bytesOf("poolwright"),
    "/index.html": "\n<!doctype html><title>App</title>",
    "/notes.txt": "notes",
  };
  const asked = [];
  const server = createServer(({ url }, response) => {
    asked.push(url);
    response.writeHead(url in files ? 200 : 404, { connection: "close" }).end(files[url]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return { origin: `http://127.0.0.1:${server.address().port}`, asked };
}

test("a wrong URL says what is there and what to do, and init can be tried again", async (t) => {
  const { origin, asked } = await serve(t);
  assert.throws(() => small.lintPriorities("10: [a]"), /await init\(\) first/);
  const reasons = {
    "/missing.wasm": "the server answered 404",
    "/index.html": "that is a web page",
    "/notes.txt": "that is not WebAssembly",
    "/poolwright.wasm": "that is a different WebAssembly module",
  };
  for (const [path, reason] of Object.entries(reasons)) {
    const fix = "Serve the file poolwright-wasm/priorities.wasm, and pass its URL to init().";
    const message = `poolwright cannot load its module from ${origin}${path}: ${reason}. ${fix}`;
    await assert.rejects(small.init(origin + path), { message });
  }
  await assert.rejects(whole.init(bytesOf("priorities")), /different WebAssembly module.*poolwright-wasm\/poolwright\.wasm/);
  for (const url of [`${origin}/a.wasm?signature=hunter2`, origin.replace("//", "//me:hunter2@")]) {
    await assert.rejects(small.init(url), ({ message }) => message.includes("127.0.0.1") && !message.includes("hunter2"));
  }

  asked.length = 0;
  await Promise.all([small.init(`${origin}/priorities.wasm`), small.init(`${origin}/priorities.wasm`)]);
  assert.deepEqual(asked, ["/priorities.wasm"]);
});

const NAME = "name: cluster-autoscaler-priority-expander";
const RULES = "priorities: |\n    10: [.*spot.*]\n    5: ['*bad']";
const manifest = (metadata, data = "priorities: '10: [.*spot.*]'") =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {${metadata}}\ndata:\n  ${data}\n`;
const fromExample = JSON.parse(example).items.find((it) => it.data?.priorities);
const TEXTS = [
  "",
  "# why\r\n10:\r\n  - .*spot.*\r\n5: [.*]\r\n",
  "10: ['*spot*', '\\p{Greek}']",
  "[".repeat(1e5),
  manifest(NAME),
  manifest(NAME, RULES),
  manifest(NAME, "priority: '10: [a]'"),
  manifest(NAME, "priorities: {10: [a]}"),
  manifest("name: priorities"),
  manifest(`${NAME}, namespace: scaling, labels: {app.kubernetes.io/managed-by: Helm}`),
  manifest(`${NAME}, annotations: {argocd.argoproj.io/tracking-id: a}`),
  manifest(`${NAME}, annotations: {argocd.argoproj.io/sync-wave: "1"}`),
  manifest(`${NAME}, managedFields: [{manager: kustomize-controller}]`),
  `${manifest(`${NAME}, namespace: b`, RULES)}---\n${manifest(`${NAME}, namespace: a`)}---\nkind: Service\n`,
  `${manifest(NAME)}---\nkind: CronJob\nmetadata: {name: a}\n---\nkind: VerticalPodAutoscaler\nmetadata: {name: a}\n`,
  `${manifest(NAME)}  broken: [`,
  JSON.stringify({ kind: "List", items: [fromExample] }),
];

function outcome(call) {
  try {
    return call();
  } catch ({ code, message, line }) {
    return { code, message, line };
  }
}

test("it answers as the Node package does, for bare priorities and for manifests", () => {
  const groups = ["eks-spot-1", "eks-base-2"];
  for (const text of TEXTS) {
    const calls = [
      (it) => it.showPriorities(text),
      (it) => it.lintPriorities(text, { groups }),
      (it) => it.rankPriorities(text, { groups }),
      (it) => it.addPriorities(text, { patterns: [".*base.*"], priority: 20 }),
      (it) => it.removePriorities(text, { patterns: [".*spot.*"] }),
      (it) => it.previewPriorities(text, { groups, cordon: ["spot"], prioritize: ["base"] }),
      (it) => it.poolPattern("spot", { groups }),
    ];
    for (const call of calls) {
      const expected = outcome(() => call(native));
      assert.notEqual(expected.code, "invalid-request", expected.message);
      assert.deepEqual(outcome(() => call(small)), expected, `${call}\n${text.slice(0, 300)}`);
    }
  }
});

test("it holds no prices", () => {
  assert.ok(bytesOf("poolwright").includes("us-central1"));
  assert.ok(!bytesOf("priorities").includes("us-central1"));
});

test("dumps and other operations wait for the whole module, which then serves both entries", async () => {
  for (const dump of [example, `${manifest(NAME)}---\nkind: Node\nmetadata: {name: a}`]) {
    assert.throws(() => small.rankPriorities(dump), { code: "invalid-argument", help: /the whole of poolwright-wasm/ });
  }
  assert.throws(() => whole.parseQuantity("1k"), /await init\(\) first, from "poolwright-wasm"/);
  await assert.rejects(whole.Snapshot.parse(example), /await init\(\) first/);

  await whole.init(bytesOf("poolwright"));
  await small.init();
  assert.equal(whole.parseQuantity("1k").units, 1000);
  assert.deepEqual(small.rankPriorities(example), native.rankPriorities(example));
});
