// All of poolwright's work, off the page's thread.

import bytes from "poolwright-wasm/poolwright.wasm";
import * as poolwright from "../../lib/index.js";

let snapshot: poolwright.Snapshot;

const operations = {
  lint: poolwright.lintPriorities,
  rank: poolwright.rankPriorities,
  preview: poolwright.previewPriorities,

  /** A snapshot that cannot be read leaves the last one in place. */
  async open(files: Blob[], poolLabel: string | undefined) {
    const sources = await Promise.all(files.map((file) => file.arrayBuffer()));
    const next = await poolwright.Snapshot.parse(sources, { poolLabel });
    const report = await next.pools().catch((error: unknown) => {
      next.free();
      throw error;
    });
    snapshot?.free();
    snapshot = next;
    return report;
  },
  plan: (from: string, options: poolwright.SnapshotPlanMigrationOptions) =>
    snapshot.planMigration([from], options),
  blockers: () => snapshot.blockers(),
  cost: (by: poolwright.CostGrouping) => snapshot.cost({ by }),
  autopilot: async () => ({ ...(await snapshot.autopilot()), pods: [] }),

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
let queue: Promise<unknown> = poolwright.init(bytes).catch(() => {});

addEventListener("message", ({ data, ports: [port] }: MessageEvent<[keyof Operations, never[]]>) => {
  const operation = operations[data[0]] as (...given: never[]) => unknown;
  queue = queue
    .then(() => operation(...data[1]))
    .then(
      (answer) => port?.postMessage({ answer }),
      (error: Error) => port?.postMessage({ error: { ...error, message: error.message } }),
    );
});
