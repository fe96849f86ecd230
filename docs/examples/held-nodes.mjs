// Says what keeps underused nodes from scaling down, and fails if that costs more than a limit.
// Usage: node held-nodes.mjs DOLLARS_A_MONTH [SNAPSHOT]

import { Cluster, Snapshot } from "poolwright";

const [limit, file] = process.argv.slice(2);
const source = file ? await Snapshot.load(file) : await Cluster.connect();
const report = await source.blockers({ signal: AbortSignal.timeout(60_000) });

for (const cause of report.causes) {
  console.log(`${cause.nodes.length} nodes, $${cause.monthly} a month, held by ${cause.held_by}`);
  console.log(`  ${cause.fix?.command ?? cause.help}`);
}
console.log(`$${report.held_monthly} a month is held.`);
process.exitCode = report.held_monthly > Number(limit) ? 1 : 0;
