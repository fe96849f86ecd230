import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const target = process.env.CARGO_TARGET_DIR ?? `${root}target`;
export const examplePath = `${root}docs/examples/cluster.json`;
export const example = readFileSync(examplePath, "utf8");

process.env.KUBECONFIG = "/nonexistent";
delete process.env.KUBERNETES_SERVICE_HOST;

/** The command's answer, which it gives even for a plan that it refuses. */
export function run(...words) {
  const { stdout, stderr, error } = spawnSync(`${target}/debug/poolwright`, [...words, "-o", "json"], { encoding: "utf8" });
  if (!stdout) {
    throw error ?? new Error(stderr);
  }
  return JSON.parse(stdout);
}
