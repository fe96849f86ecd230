// Who wins, what a cordon would change, and the command for it.

import type { PriorityChange, PriorityRanking, RankedGroup } from "../../lib/index.js";
import { type Child, el, row, table, unbroken } from "./dom.js";
import { findings } from "./findings.js";

function groupRow(group: RankedGroup, ranking: PriorityRanking, ...cells: Child[]): HTMLElement {
  const wins = group.wins && ranking.is_decided;
  const name = group.id.split("/instanceGroups/").at(-1);
  return row(wins ? "good" : "", wins && el("b", "", "wins"), name, ...cells);
}

export function rankingOf(ranking: PriorityRanking): Child[] {
  const rows = table(["Now", "Group", "Priority", "Rule"], ranking.groups, (group) =>
    groupRow(group, ranking, `${group.priority ?? "none"}`, el("code", "", unbroken(group.pattern ?? ""))),
  );
  return [rows, findings(ranking.findings.filter((finding) => !finding.line))];
}

export function changeOf({ diff, ranking_before, ranking_after, findings: notes }: PriorityChange): Child[] {
  const tone = (line: string) => ({ "+": "added", "-": "removed", "@": "faint" })[line[0] ?? ""] ?? "";
  const lines = diff.trimEnd().split("\n").slice(2).map((line) => el("span", tone(line), line));
  const before = new Map(ranking_before.groups.map((group) => [group.id, group.priority]));
  const rows = table(["Then", "Group", "Before", "After"], ranking_after.groups, (group) =>
    groupRow(group, ranking_after, `${before.get(group.id) ?? "none"}`, `${group.priority ?? "none"}`),
  );
  return [diff ? el("pre", "diff", ...lines) : el("p", "", "The priorities stay as they are."), rows, findings(notes)];
}

export function commandFor(cordon: string[], prioritize: string[], priority: number | undefined): string {
  // A link can name any pool, and this is pasted into a shell.
  if (![...cordon, ...prioritize].every((pool) => /^\w[\w.-]*$/.test(pool))) {
    return "";
  }
  const level = priority === undefined ? "" : ` --priority ${priority}`;
  if (cordon.length === 0) {
    return prioritize.length > 0 ? `poolwright priorities add ${prioritize.join(" ")}${level}` : "";
  }
  const lift = prioritize.length > 0 ? ` --prioritize ${prioritize.join(",")}${level}` : "";
  return `poolwright cordon ${cordon.join(" ")}${lift}`;
}
