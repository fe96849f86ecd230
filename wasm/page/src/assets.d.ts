// What build.mjs puts into the bundles.

declare const WORKER_SOURCE: string;

declare module "poolwright-wasm/poolwright.wasm" {
  const bytes: Uint8Array;
  export default bytes;
}

declare module "*/cluster.json" {
  const text: string;
  export default text;
}
