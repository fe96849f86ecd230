// Under Node the module loads by itself, from its file.

import { readFileSync } from "node:fs";

import { call, initSync } from "../glue/poolwright.js";
import { register } from "./modules.js";

export * from "./index.js";
export { default } from "./index.js";

initSync({ module: readFileSync(new URL("../glue/poolwright_bg.wasm", import.meta.url)) });
register("poolwright", call);
