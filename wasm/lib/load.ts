// Fetches and starts a module, and says what is wrong if that fails.

import { isLoaded, type ModuleName } from "./modules.js";

/** A module's URL, or its bytes. */
export type ModuleSource = string | URL | Uint8Array | ArrayBuffer;

/** The function of wasm-bindgen's glue that starts a compiled module. */
type Start = (options: { module_or_path: WebAssembly.Module }) => Promise<unknown>;

/** A function that each module exports and the other does not. */
const OWN_EXPORT = { poolwright: "call", priorities: "callPriorities" };

const starting = new Map<ModuleName, Promise<void>>();

/** Calls that overlap share one download. After a failure, the next call tries again. */
export async function loadModule(name: ModuleName, start: Start, source: ModuleSource): Promise<void> {
  if (isLoaded(name)) {
    return;
  }
  const attempt = starting.get(name) ?? compileAndStart(name, start, source).catch((error: unknown) => {
    starting.delete(name);
    throw explained(name, source, error);
  });
  starting.set(name, attempt);
  await attempt;
}

async function compileAndStart(name: ModuleName, start: Start, source: ModuleSource): Promise<void> {
  const module = await compile(await source);
  if (!WebAssembly.Module.exports(module).some((it) => it.name === OWN_EXPORT[name])) {
    throw new Error("that is a different WebAssembly module");
  }
  await start({ module_or_path: module });
}

async function compile(source: ModuleSource | Request | Response | WebAssembly.Module): Promise<WebAssembly.Module> {
  if (source instanceof WebAssembly.Module) {
    return source;
  }
  const content = isAddress(source) || source instanceof Request ? await fetch(source) : source;
  if (!(content instanceof Response)) {
    return compileBytes(content as ArrayBuffer);
  }
  if (!content.ok) {
    throw new Error(`the server answered ${content.status}`);
  }
  // Browsers compile as they download, and keep the result, but only for this type.
  const isTyped = content.headers.get("content-type") === "application/wasm";
  return isTyped ? WebAssembly.compileStreaming(content) : compileBytes(await content.arrayBuffer());
}

function compileBytes(bytes: ArrayBuffer): Promise<WebAssembly.Module> {
  const start = new TextDecoder().decode(bytes.slice(0, 64));
  if (!start.startsWith("\0asm")) {
    // Development servers answer an unknown path with index.html.
    throw new Error(start.trimStart().startsWith("<") ? "that is a web page" : "that is not WebAssembly");
  }
  return WebAssembly.compile(bytes);
}

function isAddress(source: unknown): source is string | URL {
  return typeof source === "string" || source instanceof URL;
}

function explained(name: ModuleName, source: ModuleSource, cause: unknown): Error {
  const reason = cause instanceof Error ? cause.message : String(cause);
  const place = isAddress(source) ? withoutSecrets(String(source)) : "what init() was given";
  return new Error(
    `poolwright cannot load its module from ${place}: ${withoutSecrets(reason)}. ` +
      `Serve the file poolwright-wasm/${name}.wasm, and pass its URL to init().`,
  );
}

/** A URL may hold a password, or a signature in its query. */
function withoutSecrets(text: string): string {
  return text.replace(/\/\/[^/\s]*@/g, "//").replace(/\?\S*/g, "").slice(0, 300);
}
