// Checks priorities as they are typed. docs/reference/wasm.md says how to run it with Vite.

import { init, lintPriorities } from "poolwright-wasm/priorities";
import moduleUrl from "poolwright-wasm/priorities.wasm?url";

await init(moduleUrl);

const input = document.querySelector("textarea");
const output = document.querySelector("pre");

function check() {
  try {
    const { findings } = lintPriorities(input.value);
    output.textContent = findings.map((it) => `line ${it.line ?? 1}: ${it.message}`).join("\n") || "No findings.";
  } catch (error) {
    output.textContent = error.message;
  }
}

input.addEventListener("input", check);
check();
