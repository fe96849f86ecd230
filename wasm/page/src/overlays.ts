// What a migration's plan, or the scale-down report, puts on the picture of the pools.
// Every sentence about the whole comes from the core, so that it is the command's own.

import type { BlockerCause, BlockersReport, Migration, Move } from "../../lib/index.js";
import { type Child, counted, el, findings, help, list, note, row, snippet, table } from "./dom.js";

/** A state's colour, the words for it, and the sign that tells it where there is no room for words. */
export type Key = [tone: string, meaning: string, sign: string];

export interface Mark {
  key: Key;
  label: string;
  detail: () => Child;
  /** Other names by which a search finds the node. */
  pods?: string[];
}

export interface Overlay {
  summary: Child[];
  marks: Map<string, Mark>;
  /** How many nodes each pool has to add. */
  added: Map<string, number>;
  /** What goes under the picture, given what is searched for. */
  notes: (search: string) => Child[];
}

const FIRST_MOVES = 6;
const DRAINED: Key = ["leaving", "drained", "−"];
const RECEIVING: Key = ["receiving", "takes pods", "+"];
const STUCK: Key = ["blocked", "has a pod that cannot move", "!"];
const STATES: Record<string, Key> = {
  removable: ["removable", "the autoscaler could remove it", "✓"],
  replaceable: ["removable", "a cheaper node could replace it", "⇄"],
  held: ["held", "underused, but held", "!"],
  busy: ["neutral", "busy", "•"],
  leaving: ["leaving", "on its way out", "−"],
  unmanaged: ["neutral", "not autoscaled", "/"],
};
const UNKNOWN: Key = ["neutral", "unknown", "?"];

export const lead = (text: string) => text && el("p", "lead", text);

export function plain(headline = "", ...more: Child[]): Overlay {
  return { summary: [lead(headline), ...more], marks: new Map(), added: new Map(), notes: () => [] };
}

const isStuck = (move: Move) => move.outcome === "blocked";

function movesTable(moves: Move[]): Child {
  const place = ({ to, outcome, pool }: Move) =>
    to ?? (outcome === "new_node" ? `a new node of ${pool ?? "some pool"}` : `(${outcome.replace("_", " ")})`);
  const stuckFirst = moves.toSorted((a, b) => Number(isStuck(b)) - Number(isStuck(a)));
  const describe = (move: Move) => row(isStuck(move) ? "blocked" : "", move.pod, move.from, place(move));
  return table(["Pod", "From", "To"], stuckFirst, describe, FIRST_MOVES);
}

export function ofMigration(plan: Migration, target: string): Overlay {
  const marks = new Map<string, Mark>();
  const mark = (node: string, key: Key, label: string, moves: Move[]) =>
    marks.set(node, { key, label, detail: () => movesTable(moves), pods: moves.map((move) => move.pod) });
  for (const [node, moves] of Map.groupBy(plan.moves, (move) => move.to)) {
    if (node) {
      mark(node, RECEIVING, `+${counted(moves.length, "pod")}`, moves);
    }
  }
  const leaving = Map.groupBy(plan.moves, (move) => move.from);
  for (const { name } of plan.nodes) {
    const moves = leaving.get(name) ?? [];
    const stuck = moves.filter(isStuck).length;
    mark(name, stuck ? STUCK : DRAINED, stuck ? `${stuck} stuck` : `−${counted(moves.length, "pod")}`, moves);
  }
  const notes = (search: string) => {
    const moves = plan.moves.filter(({ pod, from, to }) => `${pod} ${from} ${to ?? ""}`.toLowerCase().includes(search));
    const title = moves.length > 0 && el("h3", "", search ? "Moves that match" : "Moves");
    return [findings(plan.findings), title, el("div", "moves", movesTable(moves))];
  };
  return {
    summary: [lead(plan.summary.join(" ")), el("p", "", `Cost: ${plan.cost.headline}`)],
    marks,
    added: new Map([[target, 0], ...plan.growth.map((pool): [string, number] => [pool.pool, pool.nodes])]),
    notes,
  };
}

function causeOf({ headline, frees_text, help: advice, fixes }: BlockerCause): HTMLElement {
  const offers = list(fixes, ({ object, patch, command }) =>
    el("li", "", !command && help(`Merge this into the manifest of ${object}:`), snippet(command ?? patch, "fix")),
  );
  const restarts = fixes.some((fix) => fix.restarts_pods) && help("A patch of a pod template restarts the workload's pods.");
  return note("held", "held", headline, help(frees_text), help(advice), offers, restarts);
}

export function ofBlockers(report: BlockersReport): Overlay {
  const marks = new Map<string, Mark>();
  for (const { name, state, reasons } of report.nodes) {
    marks.set(name, { key: STATES[state] ?? UNKNOWN, label: state, detail: () => findings(reasons) });
  }
  const notes = () => [list(report.causes, causeOf), findings(report.findings)];
  return { ...plain(report.headline, ...report.notes.map(help)), marks, notes };
}
