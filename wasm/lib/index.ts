import { checked, encode, unwrap } from "../../bindings/typescript/engine.js";
import { PoolwrightError } from "../../bindings/typescript/errors.js";
import { bytesOf, type Source } from "../../bindings/typescript/receiver.js";
import { SnapshotMethods } from "../../bindings/typescript/snapshot-methods.js";
import type { SnapshotOptions } from "../../bindings/typescript/types.js";
import load, { call, Handle } from "../glue/poolwright.js";
import { loadModule, type ModuleSource } from "./load.js";
import { register, requireWholeModule } from "./modules.js";

export * from "../../bindings/typescript/index.js";

/**
 * Loads the module. A browser must await this once, before anything else; Node need not.
 * @param module Its URL or its bytes, if it is not beside this file.
 */
export async function init(module?: ModuleSource): Promise<void> {
  await loadModule("poolwright", load, module ?? new URL("../glue/poolwright_bg.wasm", import.meta.url));
  register("poolwright", call);
}

export default init;

/** A cluster at one moment. Its methods run on the calling thread: use a worker for a large one. */
export class Snapshot extends SnapshotMethods {
  readonly #held: { handle: Handle | null };

  private constructor(held: { handle: Handle | null }) {
    super(async (name, request) => {
      if (!held?.handle) {
        throw new PoolwrightError({ kind: "input", code: "freed", message: "the snapshot is freed" });
      }
      return unwrap(JSON.parse(held.handle.call(name, request)));
    });
    this.#held = held;
  }

  /** Reads what `poolwright snapshot` or `kubectl get -o json|yaml` wrote, or Kubernetes objects. */
  static async parse(sources: Source | readonly Source[], options?: SnapshotOptions): Promise<Snapshot> {
    requireWholeModule();
    const handle = new Handle();
    try {
      for (const bytes of bytesOf(sources)) {
        unwrap(JSON.parse(handle.read(bytes)));
      }
      unwrap(JSON.parse(handle.finish(encode({}, checked(options)))));
    } catch (error) {
      handle.free();
      throw error;
    }
    return new Snapshot({ handle });
  }

  /** Gives back its memory now. The garbage collector cannot tell how large it is. */
  free(): void {
    this.#held.handle?.free();
    this.#held.handle = null;
  }
}
