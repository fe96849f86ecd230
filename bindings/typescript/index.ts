// What the Node and Wasm packages both export.

export { PoolwrightError } from "./errors.js";
export * from "./functions.js";
export type { CallOptions, LogLine, ProgressOptions, Source } from "./receiver.js";
export type * from "./types.js";
