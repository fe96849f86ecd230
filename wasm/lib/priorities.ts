// The entry `poolwright-wasm/priorities`, whose module has only the operations on a text of priorities.

import load, { callPriorities } from "../glue/priorities.js";
import { loadModule, type ModuleSource } from "./load.js";
import { register } from "./modules.js";

export { PoolwrightError } from "../../bindings/typescript/errors.js";
export {
  addPriorities,
  lintPriorities,
  poolPattern,
  previewPriorities,
  rankPriorities,
  removePriorities,
  showPriorities,
} from "../../bindings/typescript/functions.js";
export type * from "../../bindings/typescript/types.js";

/**
 * Loads the module. A browser must await this once, before anything else; Node need not.
 * @param module Its URL or its bytes, if it is not beside this file.
 */
export async function init(module?: ModuleSource): Promise<void> {
  await loadModule("priorities", load, module ?? new URL("../glue/priorities_bg.wasm", import.meta.url));
  register("priorities", callPriorities);
}

export default init;
