// What a migration's plan, or the scale-down report, puts on the picture of the pools.
// Every sentence about the whole comes from the core, so that it is the command's own.

import type { BlockerCause, BlockersReport, Finding, Migration, Move } from "../../lib/index.js";
import { type Child, counted, el, help, list, note, prose, row, snippet, table } from "./dom.js";
import { findings, isError, termsOf } from "./findings.js";

/** A state's colour, the words for it, and the sign that tells it where there is no room for words. */
export type Key = [tone: string, meaning: string, sign: string];

export interface Mark {
  key: Key;
  label: string;
  detail: () => Child[];
  /** Other words by which a search finds the node. */
  terms?: string[];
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

export const lead = (text: string) => text && el("p", "lead", ...prose(text));
export const matches = (search: string, ...terms: string[]) => terms.some((term) => term.toLowerCase().includes(search));
const matching = (search: string, all: Finding[]) => all.filter((finding) => matches(search, termsOf(finding)));

export function plain(headline = "", ...more: Child[]): Overlay {
  return { summary: [lead(headline), ...more], marks: new Map(), added: new Map(), notes: () => [] };
}

const isStuck = (move: Move) => move.outcome === "blocked";

/** A finding's object is the pod or its workload, whose name starts the pod's. */
const isAbout = ({ object }: Finding, pod: string) => !!object && `${pod}-`.startsWith(`${object.slice(object.indexOf(" ") + 1)}-`);

function movesTable(moves: Move[]): Child {
  const place = ({ to, outcome, pool }: Move) =>
    to ?? (outcome === "new_node" ? `a new node of ${pool ?? "some pool"}` : `(${outcome.replace("_", " ")})`);
  const stuckFirst = moves.toSorted((a, b) => Number(isStuck(b)) - Number(isStuck(a)));
  const describe = (move: Move) => row(isStuck(move) ? "blocked" : "", move.pod, move.from, place(move));
  return table(["Pod", "From", "To"], stuckFirst, describe, FIRST_MOVES);
}

export function ofMigration(plan: Migration, target: string): Overlay {
  const marks = new Map<string, Mark>();
  const [errors, others] = [plan.findings.filter(isError), plan.findings.filter((finding) => !isError(finding))];
  const mark = (node: string, key: Key, label: string, moves: Move[]) => {
    const stuck = key === STUCK ? moves.filter(isStuck) : [];
    const own = stuck.length > 0 ? errors.filter((error) => stuck.some(({ pod }) => isAbout(error, pod))) : [];
    const terms = [...moves.map((move) => move.pod), ...own.map(termsOf)];
    marks.set(node, { key, label, detail: () => [findings(own), movesTable(moves)], terms });
  };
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
    const moves = plan.moves.filter(({ pod, from, to }) => matches(search, pod, from, to ?? ""));
    const title = moves.length > 0 && el("h3", "", search ? "Moves that match" : "Moves");
    return [findings(matching(search, others)), title, el("div", "moves", movesTable(moves))];
  };
  return {
    summary: [lead(plan.summary.join(" ")), el("p", "", ...prose(`Cost: ${plan.cost.headline}`)), findings(errors)],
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

const termsOfCause = ({ code, object, held_by, fixes }: BlockerCause) => [code, object ?? "", held_by, ...fixes.map((fix) => fix.object)];

export function ofBlockers(report: BlockersReport): Overlay {
  const held = Map.groupBy(report.causes.flatMap((cause) => cause.nodes.map((node) => ({ node, cause }))), (it) => it.node);
  const marks = new Map<string, Mark>();
  for (const { name, state, reasons } of report.nodes) {
    const causes = held.get(name)?.map((it) => it.cause) ?? [];
    const detail = () => [findings(reasons), list(causes.filter((cause) => cause.fixes.length > 0), causeOf)];
    const terms = [state, ...reasons.map(termsOf), ...causes.flatMap(termsOfCause)];
    marks.set(name, { key: STATES[state] ?? UNKNOWN, label: state, detail, terms });
  }
  const notes = (search: string) => {
    const causes = report.causes.filter((cause) => matches(search, ...termsOfCause(cause), cause.nodes.join(" ")));
    return [list(causes, causeOf), findings(matching(search, report.findings))];
  };
  return { ...plain(report.headline, ...report.notes.map(help)), marks, notes };
}
