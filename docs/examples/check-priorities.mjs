// A pre-commit check with no native code: is a priority ConfigMap valid, and who wins?
// Usage: node check-priorities.mjs FILE

import { readFileSync } from "node:fs";
import { init, lintPriorities, rankPriorities } from "poolwright-wasm";

await init();
const [file] = process.argv.slice(2);
const text = readFileSync(file, "utf8");
const { findings } = lintPriorities(text);

for (const { line, column, severity, message } of findings) {
  console.log(`${file}:${line ?? 1}:${column ?? 1}: ${severity}: ${message}`);
}
if (findings.some((finding) => finding.severity === "error")) {
  process.exit(1);
}
try {
  console.log(`The winners: ${rankPriorities(text).winners.join(", ")}`);
} catch (error) {
  // A ConfigMap alone does not tell which groups there are.
  if (error.code !== "no-groups") {
    throw error;
  }
}
