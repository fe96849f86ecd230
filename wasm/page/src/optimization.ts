// Today's pools beside the proposed ones, and the commands that lead from one to the other.

import type { Optimization, PoolSummary } from "../../lib/index.js";
import { counted, el, help, money, prose, row, steps, table, unbroken } from "./dom.js";
import { findings } from "./findings.js";
import { type Key, type Overlay, plain } from "./overlays.js";
import { editSteps, usageChart } from "./rightsize.js";
import { scenarios } from "./scenarios.js";

/** The pools and what commitments add to their rates come to the amount in the headline. */
function poolsTable(title: string, pools: PoolSummary[], commitments: number): HTMLElement {
  const rows = table(["Pool", "Type", "Nodes", "A month"], pools, ({ name, is_new, replaces, machine_type, spot, nodes, monthly }) => {
    const pool = el("div", "", unbroken(name), is_new && help(`in place of ${replaces.join(", ")}`));
    return row("", pool, `${machine_type}${spot ? ", spot" : ""}`, `${nodes}`, monthly === null ? "unpriced" : money(monthly));
  });
  const change = `Commitments ${commitments < 0 ? "take off" : "add"} ${money(Math.abs(commitments))} a month.`;
  return el("div", "pool", el("h3", "", title), rows || help("None."), commitments !== 0 && help(change));
}

export function ofOptimization(report: Optimization): Overlay {
  const { kept_nodes: kept } = report;
  const overlay = plain(
    report.headline,
    ...report.summary.map((sentence) => el("p", "", ...prose(sentence))),
    el(
      "div",
      "columns",
      poolsTable("Today", report.current_pools, report.commitments_before),
      poolsTable("Proposed", [...report.pools, ...report.kept_pools], report.commitments_after),
    ),
    kept.length > 0 && help(`${counted(kept.length, "node")} would stay, as marked below.`),
    ...usageChart(report.containers.filter(({ workload }) => report.edits.some((edit) => edit.workload === workload))),
    ...scenarios(report.scenarios),
    findings(report.findings),
    ...editSteps(report.edits),
    ...steps("Check first", report.prepare),
    ...steps("Save the plan", report.migrate.slice(0, -1)),
    ...steps("Create the pools", report.create),
    ...steps("Move the pods", report.migrate.slice(-1)),
    ...steps("Once they have moved", report.finish),
    ...report.notes.map(help),
  );
  const key: Key = ["held", "would stay, with all its pods", "!"];
  kept.forEach((name) => overlay.marks.set(name, { key, label: "stays", detail: () => [] }));
  return overlay;
}
