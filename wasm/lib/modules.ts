// Which modules are loaded. The entries share their functions, and a page may load both, in any order.

import { setEngine } from "../../bindings/typescript/engine.js";

export type ModuleName = "poolwright" | "priorities";

/** It gives nothing for an operation that the module lacks. */
type Call = (name: string, request: string) => string | undefined;

const loaded = new Map<ModuleName, Call>();

export function register(module: ModuleName, call: Call): void {
  loaded.set(module, call);
  setEngine((name, request) => (loaded.get("poolwright") ?? call)(name, request) ?? notLoaded());
}

export function isLoaded(module: ModuleName): boolean {
  return loaded.has(module);
}

export function requireWholeModule(): void {
  if (!isLoaded("poolwright")) {
    notLoaded();
  }
}

function notLoaded(): never {
  throw new Error('poolwright is not loaded yet: await init() first, from "poolwright-wasm"');
}
