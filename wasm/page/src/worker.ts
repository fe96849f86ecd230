// All of poolwright's work, off the page's thread.

import bytes from "poolwright-wasm/poolwright.wasm";
import { unwrap } from "../../../bindings/typescript/engine.js";
import { nameControls, textOf } from "../../glue/poolwright.js";
import * as poolwright from "../../lib/index.js";
import { CONTROLS } from "./controls.js";
import { isInFolder, UNREADABLE } from "./files.js";

let snapshot: poolwright.Snapshot | undefined;
/** The open dump, saved without the page's settings, which could not be taken out of it again. */
let saved = "";
let podsOnNodes: [pod: string, node: string][] = [];

function opened(): poolwright.Snapshot {
  if (!snapshot) {
    throw new Error("no dump is open");
  }
  return snapshot;
}

const bytesOf = (file: File) => file.arrayBuffer().catch(() => Promise.reject(UNREADABLE));
const read = async (files: File[]) => poolwright.Snapshot.parse(await Promise.all(files.map(bytesOf)));

/** Reads the files together. If that fails, the error names the one that fails alike by itself. */
async function parse(files: File[]): Promise<poolwright.Snapshot> {
  try {
    return await read(files);
  } catch (thrown) {
    const error = thrown as poolwright.PoolwrightError;
    if (isCrash(error)) {
      throw error;
    }
    const failsAlone = (file: File) => read([file]).then((alone) => alone.free(), (own: poolwright.PoolwrightError) => own);
    const faults = files.length > 1 ? await Promise.all(files.map(failsAlone)) : [];
    // A folder of manifests also holds values files and the like.
    const rest = files.filter((file, at) => !isInFolder(file) || !["not-kubernetes", "empty-input"].includes(faults[at]?.code ?? ""));
    if (rest.length > 0 && rest.length < files.length) {
      return parse(rest);
    }
    const culprits = files.filter((_, at) => faults[at]?.message === error.message);
    throw { ...error, message: `${(culprits.length > 0 ? culprits : files).map((file) => file.name).join(", ")}: ${error.message}` };
  }
}

/** What the page's search and its list of zones need of a saved snapshot. */
function outlineOf(text: string): { pods: typeof podsOnNodes; zones: string[] } {
  type Item = { kind: string; metadata: { namespace?: string; name: string; labels?: Record<string, string> }; spec?: { nodeName?: string } };
  const { Pod: pods = [], Node: nodes = [] } = Object.groupBy(JSON.parse(text).items as Item[], (item) => item.kind);
  return {
    pods: pods.map(({ metadata, spec }) => [`${metadata.namespace ?? "default"}/${metadata.name}`, spec?.nodeName ?? ""]),
    zones: [...new Set(nodes.flatMap((node) => node.metadata.labels?.["topology.kubernetes.io/zone"] ?? []))].toSorted(),
  };
}

const operations = {
  lint: poolwright.lintPriorities,
  rank: poolwright.rankPriorities,
  preview: poolwright.previewPriorities,
  manifest: poolwright.prioritiesManifest,
  estimate: poolwright.estimateResources,
  machines: poolwright.machines,
  dumpCommand: poolwright.dumpCommand,

  /** A file's text. What the command refuses is refused. */
  text: async (file: File) => unwrap<string>(JSON.parse(textOf(new Uint8Array(await bytesOf(file))))),

  /** With no files, it reads the open dump again. One that cannot be read leaves the last in place. */
  async open(files: File[] | undefined, options: poolwright.SnapshotOptions) {
    let next = files && (await parse(files));
    try {
      const text = next ? await next.dump() : saved;
      if (!next || Object.values(options).some((value) => value?.length)) {
        next?.free();
        next = await poolwright.Snapshot.parse(text, options);
      }
      const report = await next.pools();
      snapshot?.free();
      const { pods, zones } = outlineOf(text);
      [snapshot, saved, podsOnNodes] = [next, text, pods];
      return { ...report, zones };
    } catch (error) {
      next?.free();
      throw error;
    }
  },
  dump: () => saved,

  /** The nodes that run a pod whose `namespace/name` has this text in it. */
  nodesRunning: (search: string) => new Set(podsOnNodes.filter(([pod]) => pod.includes(search)).map(([, node]) => node)),
  plan: (from: string, options: poolwright.SnapshotPlanMigrationOptions) => opened().planMigration([from], options),
  blockers: (options: poolwright.SnapshotBlockersOptions) => opened().blockers(options),
  optimize: (options: poolwright.SnapshotOptimizeOptions) => opened().optimize(options),
  rightsize: (options: poolwright.SnapshotRightsizeOptions) => opened().rightsize(options),
  whatIf: (options: poolwright.SnapshotWhatIfOptions) => opened().whatIf(options),
  cost: (options: poolwright.SnapshotCostOptions) => opened().cost(options),
  autopilot: async (options: poolwright.SnapshotAutopilotOptions) => ({ ...(await opened().autopilot(options)), pods: [] }),

  /** For each resource and size: the acceptable range, then the recommended, in whole units. */
  ranges(policy: poolwright.ResizePolicyInput, sizes: number[]) {
    const series: Record<string, number[][]> = {};
    for (const size of sizes) {
      const { acceptable, recommended } = poolwright.estimateResources(policy, size);
      const ends = [acceptable.lower, acceptable.upper, recommended.lower, recommended.upper];
      for (const name of Object.keys(recommended.lower)) {
        const amounts = ends.map((end) => poolwright.parseQuantity(end[name] ?? "0").millis / 1000);
        (series[name] ??= []).push(amounts);
      }
    }
    return series;
  },
};

export type Operations = typeof operations;

/** No input makes the module panic, so a trap means that its memory ran out. */
const isCrash = (error: Error): boolean => error instanceof WebAssembly.RuntimeError || error instanceof RangeError;
const CRASH = { message: "this needs more memory than the browser gives a page", help: "reload the page, and give it a smaller input" };

// One at a time, so that no question meets a snapshot that is half read.
let queue: Promise<unknown> = poolwright.init(bytes).then(() => nameControls(JSON.stringify(CONTROLS))).catch(() => {});

addEventListener("message", ({ data, ports: [port] }: MessageEvent<[keyof Operations, never[]]>) => {
  const operation = operations[data[0]] as (...given: never[]) => unknown;
  queue = queue
    .then(() => operation(...data[1]))
    .then(
      (answer) => port?.postMessage({ answer }),
      (error: Error) => port?.postMessage({ error: isCrash(error) ? CRASH : { ...error, message: error.message } }),
    );
});
