// What the page gives for kubectl, tried on a real API server.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";

import { folder, open, openCluster, write } from "./browser.mjs";
import { target } from "./shared.mjs";

const plane = spawn(`${target}/debug/shop`, { stdio: ["pipe", "pipe", "inherit"] });
after(() => plane.stdin.end());
const KUBECONFIG = `${await once(plane.stdout, "data")}`.trim();
const PATH = [process.env.KUBEBUILDER_ASSETS, process.env.PATH].filter(Boolean).join(":");
const sh = (line, input) => execFileSync("sh", ["-c", line], { cwd: folder, env: { KUBECONFIG, PATH, HOME: folder }, input, encoding: "utf8" });

const NAME = "cluster-autoscaler-priority-expander";
const manifest = (rule) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${NAME}\n  namespace: default\ndata:\n  priorities: |\n    10:\n      - ${rule}\n`;

test("a manifest that is pasted into the example replaces it, and the server takes its download once it is corrected", async (t) => {
  const { page, shows, paste, button, downloaded, editorText } = await open(t);
  const applied = async () => {
    sh(`kubectl apply -f ${write(...(await downloaded("Download")))}`);
    return sh(`kubectl get configmap ${NAME} -n default -o jsonpath={.data.priorities}`);
  };
  await shows("#change .added", "spot-pool");
  await page.evaluate((it) => navigator.clipboard.writeText(it), manifest("'*spot*'"));
  await page.locator(".cm-line").nth(2).click();
  await page.keyboard.press("ControlOrMeta+v");
  await shows("#lint .error", "*spot*");
  assert.equal(await editorText(), manifest("'*spot*'"));

  await page.fill("#groups", `eks-base-${"0".repeat(8)}-0000-0000-0000-${"0".repeat(12)}`);
  await paste(manifest(".*spot.*"));
  await shows("#choices", "base");
  assert.equal(await applied(), "10:\n  - .*spot.*\n");
  await page.click("#choices label:has([value=prioritize])");
  await shows("#change .added", "base");
  assert.equal(await applied(), "10:\n  - .*spot.*\n100:\n  - .*base.*\n");

  const mixed = `${manifest(".*spot.*")}50:\n  - .*base.*\n`;
  await paste(mixed);
  await shows("#lint .error", "line 10: a ConfigMap has no field 50");
  assert.ok(await button("Download").isDisabled());
  assert.throws(() => sh("kubectl apply -f - 2>&1", mixed), ({ stdout }) => stdout.includes('unknown field "50"'));
});

test("the dump command works without Karpenter, and has its kinds where they exist", async (t) => {
  const { page, shows, copied } = await openCluster(t);
  await page.click("#how-to-dump summary");
  const command = await copied("Copy command");
  const kinds = () => {
    sh(command);
    return new Set(JSON.parse(readFileSync(`${folder}/cluster.json`, "utf8")).items.map((it) => it.kind));
  };
  assert.ok(kinds().has("Pod"));

  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const versions = [{ name: "v1", served: true, storage: true, schema }];
  const spec = { group: "karpenter.sh", scope: "Cluster", names: { kind: "NodePool", plural: "nodepools" }, versions };
  const create = (apiVersion, kind, name, more) => sh("kubectl create -f -", JSON.stringify({ apiVersion, kind, metadata: { name }, ...more }));
  create("apiextensions.k8s.io/v1", "CustomResourceDefinition", "nodepools.karpenter.sh", { spec });
  sh("kubectl wait --for condition=Established crd/nodepools.karpenter.sh");
  create("karpenter.sh/v1", "NodePool", "elastic");
  assert.ok(kinds().has("NodePool"));
  await page.setInputFiles("#files", `${folder}/cluster.json`);
  await shows(".pool h3", "elastic");
});
