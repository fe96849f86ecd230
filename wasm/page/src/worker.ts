// All of poolwright's work, off the page's thread.

import bytes from "poolwright-wasm/poolwright.wasm";
import { nameControls } from "../../glue/poolwright.js";
import * as poolwright from "../../lib/index.js";
import { CONTROLS } from "./controls.js";

let snapshot: poolwright.Snapshot | undefined;

function opened(): poolwright.Snapshot {
  if (!snapshot) {
    throw new Error("no dump is open");
  }
  return snapshot;
}

/** Reads the files together. If that fails, the error names the one that fails alike by itself. */
async function parse(files: File[], options: poolwright.SnapshotOptions): Promise<poolwright.Snapshot> {
  const read = async (some: File[]) => poolwright.Snapshot.parse(await Promise.all(some.map((it) => it.arrayBuffer())), options);
  try {
    return await read(files);
  } catch (thrown) {
    const error = thrown as Error;
    const failsAlike = (file: File) => read([file]).then((alone) => alone.free(), (own: Error) => own.message === error.message);
    const verdicts = files.length > 1 ? await Promise.all(files.map(failsAlike)) : [];
    const culprits = verdicts.includes(true) ? files.filter((_, at) => verdicts[at]) : files;
    throw { ...error, message: `${culprits.map((file) => file.name).join(", ")}: ${error.message}` };
  }
}

const operations = {
  lint: poolwright.lintPriorities,
  rank: poolwright.rankPriorities,
  preview: poolwright.previewPriorities,
  manifest: poolwright.prioritiesManifest,
  estimate: poolwright.estimateResources,
  machines: poolwright.machines,
  dumpCommand: poolwright.dumpCommand,

  /** A snapshot that cannot be read leaves the last one in place. */
  async open(files: File[], options: poolwright.SnapshotOptions) {
    const next = await parse(files, options);
    const report = await next.pools().catch((error: unknown) => {
      next.free();
      throw error;
    });
    snapshot?.free();
    snapshot = next;
    return report;
  },
  dump: () => opened().dump(),
  plan: (from: string, options: poolwright.SnapshotPlanMigrationOptions) => opened().planMigration([from], options),
  blockers: (options: poolwright.SnapshotBlockersOptions) => opened().blockers(options),
  optimize: (options: poolwright.SnapshotOptimizeOptions) => opened().optimize(options),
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

// One at a time, so that no question meets a snapshot that is half read.
let queue: Promise<unknown> = poolwright.init(bytes).then(() => nameControls(JSON.stringify(CONTROLS))).catch(() => {});

addEventListener("message", ({ data, ports: [port] }: MessageEvent<[keyof Operations, never[]]>) => {
  const operation = operations[data[0]] as (...given: never[]) => unknown;
  queue = queue
    .then(() => operation(...data[1]))
    .then(
      (answer) => port?.postMessage({ answer }),
      (error: Error) => port?.postMessage({ error: { ...error, message: error.message } }),
    );
});
