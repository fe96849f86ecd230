// Finds the native addon. A build from source has its own, and a release has a package for each platform.

import { existsSync } from "node:fs";
import { join } from "node:path";

interface Manifest {
  version: string;
  optionalDependencies?: Record<string, string>;
}

const FROM_SOURCE = "install poolwright from its git URL, which builds it with Rust";

export function loadAddon<Addon>(): Addon {
  const own = join(__dirname, "../../poolwright.node");
  const file = existsSync(own) ? own : releasedAddon();
  try {
    return require(file);
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message : String(cause);
    throw unavailable(
      `its addon does not load on ${platformName()} (${reason})`,
      "If node_modules came from another machine, delete it and install again here",
      cause,
    );
  }
}

function releasedAddon(): string {
  const { version, optionalDependencies = {} }: Manifest = require("../../../../package.json");
  const name = `@poolwright/${platformName()}`;
  if (!(name in optionalDependencies)) {
    throw unavailable(`this copy has no addon for ${platformName()}`, `To get one, ${FROM_SOURCE}`);
  }
  const installed = installedVersion(name);
  if (!installed) {
    throw unavailable(
      `its addon ${name} is not installed`,
      "That is an optional dependency, so it is left out by --omit=optional, and by a lock file or " +
        `node_modules from another platform. Install version ${version} of it, or ${FROM_SOURCE}`,
    );
  }
  if (installed !== version) {
    throw unavailable(`it is version ${version}, but its addon ${name} is ${installed}`, "Install the same version of both");
  }
  return name;
}

function installedVersion(name: string): string | undefined {
  try {
    return (require(`${name}/package.json`) as Manifest).version;
  } catch {
    return undefined;
  }
}

/** As in tools/release/platforms.py. */
function platformName(): string {
  const name = `${process.platform}-${process.arch}`;
  return process.platform === "linux" ? `${name}-${hasGlibc() ? "gnu" : "musl"}` : name;
}

function hasGlibc(): boolean {
  // Otherwise the report looks up the name of every open socket's peer.
  const report: NodeJS.ProcessReport & { excludeNetwork?: boolean | undefined } = process.report;
  const { excludeNetwork = false } = report;
  report.excludeNetwork = true;
  const { header } = report.getReport() as { header: { glibcVersionRuntime?: string } };
  report.excludeNetwork = excludeNetwork;
  return header.glibcVersionRuntime !== undefined;
}

function unavailable(problem: string, fix: string, cause?: unknown): Error {
  const alternative = "poolwright-wasm needs no addon, but cannot connect to a cluster";
  return new Error(`poolwright cannot start: ${problem}. ${fix}. ${alternative}.`, cause ? { cause } : {});
}
