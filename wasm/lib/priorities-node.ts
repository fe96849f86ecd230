// Under Node the module loads by itself, from its file.

import { readFileSync } from "node:fs";

import { callPriorities, initSync } from "../glue/priorities.js";
import { register } from "./modules.js";

export * from "./priorities.js";
export { default } from "./priorities.js";

initSync({ module: readFileSync(new URL("../glue/priorities_bg.wasm", import.meta.url)) });
register("priorities", callPriorities);
