// Each container's usage against its requests, and the edits that are worth making.

import type { ContainerRecommendation, RequestChange, RequestEdit, RightsizeReport } from "../../lib/index.js";
import { type Child, el, help, keys, paged, prose, steps, unbroken } from "./dom.js";
import { findings } from "./findings.js";
import { type Key, matches, type Overlay, plain } from "./overlays.js";

const FIRST_CONTAINERS = 8;
const SPARE: Key = ["removable", "could go after the edits", "✓"];
const ACTIONS: Record<string, [tone: string, label: string]> = {
  raise: ["warning", "raise"],
  lower: ["good", "lower"],
  saves_nothing: ["neutral", "no saving"],
};

const cores = (millicores: number) => (millicores % 1000 === 0 ? `${millicores / 1000}` : `${millicores}m`);
const bytes = (count: number) => (count % 2 ** 30 === 0 ? `${count / 2 ** 30}Gi` : `${Math.ceil(count / 2 ** 20)}Mi`);

/** Each has its own scale, or a database would flatten all the rest. */
function gauge(name: string, tone: string, { current, recommended, used }: RequestChange, text: (amount: number) => string): HTMLElement {
  const bar = (kind: string, amount: number) => {
    const element = el("i", kind);
    element.style.setProperty("--share", `${amount / (Math.max(current, recommended, used ?? 0) || 1)}`);
    return element;
  };
  const isChanged = recommended !== current;
  const request = `${current ? text(current) : "none"}${isChanged ? ` → ${text(recommended)}` : ""}`;
  return el(
    "div",
    "",
    el("p", "", el("span", "faint", `${name} ${used === null ? "usage unknown" : `uses ${text(used)}`}`), el("b", "", request)),
    el("div", "track", current > 0 && bar("requested", current), used !== null && bar(tone, used), isChanged && bar("aim", recommended)),
  );
}

function rowOf({ workload, container, action, cpu_millicores, memory_bytes, evidence }: ContainerRecommendation): Node[] {
  const [tone, label] = ACTIONS[action] ?? ["neutral", "keep"];
  const name = el("div", `finding ${tone}`, el("b", "", label), unbroken(`${workload}, ${container}`), help(evidence));
  return [el("li", "", name, gauge("CPU", "cpu", cpu_millicores, cores), gauge("Memory", "memory", memory_bytes, bytes))];
}

export function usageChart(containers: ContainerRecommendation[]): Child[] {
  const rows = el("ul", "usage");
  const legend = keys([["requested", "outline: requested"], ["cpu", "CPU on the busiest day"], ["memory", "peak memory"], ["aim", "mark: recommended"]]);
  const chart = el("div", "", rows, paged(rows, containers, rowOf, FIRST_CONTAINERS));
  return containers.length > 0 ? [el("h3", "", "Usage against requests"), el("p", "faint", ...legend), chart] : [];
}

export function editSteps(edits: RequestEdit[]): Child[] {
  return steps("Make the edits, here or in your manifests", edits.length > 0 ? [edits.flatMap((edit) => edit.commands).join("\n")] : []);
}

export function ofRightsizing(report: RightsizeReport): Overlay {
  const overlay = plain(report.headline, ...report.summary.map((sentence) => el("p", "", ...prose(sentence))), findings(report.findings));
  report.spare_nodes.forEach((name) => overlay.marks.set(name, { key: SPARE, label: "spare", detail: () => [] }));
  const notes = (search: string) => [
    ...usageChart(report.containers.filter((it) => matches(search, it.workload, it.container))),
    ...editSteps(report.edits),
    ...steps("Once the pods have restarted", report.drain ? [report.drain] : []),
    ...report.notes.map(help),
  ];
  return { ...overlay, added: new Map(Object.entries(report.growth)), notes };
}
