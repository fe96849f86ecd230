// How the cluster fares in each scenario of a what-if.

import type { Scenario, WhatIfReport } from "../../lib/index.js";
import { type Child, el, help, money, row, table } from "./dom.js";
import { findings } from "./findings.js";
import { type Key, type Overlay, plain } from "./overlays.js";

const LOST: Key = ["blocked", "lost", "×"];

/** A row for each, and then what each has to tell. */
export function scenarios(all: Scenario[]): Child[] {
  const headers = ["Scenario", "Survives", "Down at once", "Stay down", "Pending", "Nodes lost", "Added", "A month"];
  const rows = table(headers, all, (it) => {
    const counts = [it.down_at_once.length, it.down.length, it.pending.length, it.nodes_lost.length, it.nodes_added];
    const bill = it.monthly_after === null ? "unknown" : money(it.monthly_after);
    return row(it.survives ? "good" : "blocked", it.name, it.survives ? "yes" : "no", ...counts.map(String), bill);
  });
  return [rows, ...all.flatMap((it) => (it.findings.length > 0 ? [all.length > 1 && el("h3", "", it.name), findings(it.findings)] : []))];
}

export function ofWhatIf(report: WhatIfReport): Overlay {
  const drawn = report.scenarios.find((it) => !it.survives) ?? report.scenarios[0];
  const caption = report.scenarios.length > 1 && help(`The picture shows ${drawn?.name}. Choose a zone to see another.`);
  const overlay = plain(report.headline, ...scenarios(report.scenarios), findings(report.findings), caption);
  drawn?.nodes_lost.forEach((name) => overlay.marks.set(name, { key: LOST, label: "lost", detail: () => [] }));
  return { ...overlay, added: new Map(Object.entries(drawn?.growth ?? {})), notes: () => report.notes.map(help) };
}
