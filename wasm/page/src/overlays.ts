// What a migration's plan, or the scale-down report, puts on the picture of the pools.

import type { BlockersReport, Migration, Move } from "../../lib/index.js";
import { type Child, counted, el, findings, help, list, money, note } from "./dom.js";

export interface Mark {
  tone: string;
  label: string;
  detail: () => Child;
}

export interface Overlay {
  summary: string;
  marks: Map<string, Mark>;
  /** How many nodes each pool has to add. */
  added: Map<string, number>;
  legend: [tone: string, label: string][];
  notes: Child[];
}

export function plain(summary = "", ...notes: Child[]): Overlay {
  return { summary, marks: new Map(), added: new Map(), legend: [], notes };
}

export function ofMigration(plan: Migration): Overlay {
  const marks = new Map<string, Mark>();
  const place = (move: Move) =>
    move.to ?? (move.outcome === "new_node" ? `a new node of ${move.pool}` : `(${move.outcome.replace("_", " ")})`);
  const detail = (moves: Move[]) => () => list(moves, (it) => el("li", "faint", `${it.pod}: ${it.from} → ${place(it)}`));
  for (const [node, moves] of Map.groupBy(plan.moves, (move) => move.to)) {
    marks.set(node ?? "", { tone: "receiving", label: `+${counted(moves.length, "pod")}`, detail: detail(moves) });
  }
  const leaving = Map.groupBy(plan.moves, (move) => move.from);
  for (const { name } of plan.nodes) {
    const moves = leaving.get(name) ?? [];
    const blocked = moves.filter((move) => move.outcome === "blocked").length;
    const [tone, label] = blocked ? ["blocked", `${blocked} stuck`] : ["leaving", `−${counted(moves.length, "pod")}`];
    marks.set(name, { tone, label, detail: detail(moves) });
  }
  const errors = plan.findings.filter((finding) => finding.severity === "error").length;
  const added = plan.growth.reduce((sum, pool) => sum + pool.nodes, 0);
  const { monthly_before, monthly_after, difference_known, partial } = plan.cost;
  const cost = `${money(monthly_before)} → ${money(monthly_after)} a month${partial ? ", unpriced nodes aside" : ""}.`;
  const outlook = `${counted(plan.moves.length, "pod")} to move, and ${counted(added, "node")} to add.`;
  return {
    summary: errors ? `${counted(errors, "error")} would stop this migration.` : `${outlook} ${difference_known ? cost : ""}`,
    marks,
    added: new Map(plan.growth.map((pool) => [pool.pool, pool.nodes])),
    legend: [["leaving", "drained"], ["receiving", "takes pods"], ["blocked", "has a pod that cannot move"]],
    notes: [findings(plan.findings)],
  };
}

export function ofBlockers(report: BlockersReport): Overlay {
  const marks = new Map<string, Mark>();
  for (const { name, state, reasons } of report.nodes) {
    marks.set(name, { tone: state, label: state === "removable" ? "can go" : state, detail: () => findings(reasons) });
  }
  const describe = (state: string, monthly: number) => {
    const count = report.nodes.filter((node) => node.state === state).length;
    return `${counted(count, "node")} ${state}${monthly ? ` (${money(monthly)} a month)` : ""}`;
  };
  const causes = list(report.causes, ({ nodes, monthly, held_by, help: advice, fix }) => {
    const label = `${counted(nodes.length, "node")}${monthly ? `, ${money(monthly)} a month` : ""}`;
    return note("held", label, `held by ${held_by}`, help(advice), fix && el("pre", "", el("span", "", fix.command ?? fix.patch)));
  });
  return {
    ...plain(`${describe("removable", report.removable_monthly)}, ${describe("held", report.held_monthly)}.`),
    marks,
    legend: [["removable", "the autoscaler could remove it"], ["held", "underused, but held"]],
    notes: [causes, findings(report.findings)],
  };
}
