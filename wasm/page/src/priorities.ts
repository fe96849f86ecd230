// The ConfigMap view.

import type { PriorityChange, PriorityRanking } from "../../lib/index.js";
import { type Ask, latest } from "./ask.js";
import { byId, type Child, copy, el, failure, fill, findings, note } from "./dom.js";
import { Editor } from "./editor.js";
import { linkTo, readState, type State } from "./state.js";

const ROLES = ["leave", "cordon", "prioritize"] as const;
const FIELDS = ["groups", "version", "priority"] as const;

const words = (text: string) => text.split(/[\s,]+/).filter(Boolean);
const groupName = (id: string) => id.split("/instanceGroups/").at(-1) ?? id;

export function showPriorities(ask: Ask): void {
  let state: State;
  let result = { text: "", command: "" };
  const named = new Set<string>();

  const refresh = latest(async () => {
    const { text, version, priority } = state;
    const groups = state.groups.split("\n").map((id) => id.trim()).filter(Boolean);
    const common = { groups, autoscalerVersion: version || undefined };
    const [cordon, prioritize] = [words(state.cordon), words(state.prioritize)];
    const [lint, ranking, preview] = await Promise.allSettled([
      ask("lint", text, common),
      ask("rank", text, common),
      ask("preview", text, { ...common, cordon, prioritize, priority: priority ? Number(priority) : undefined }),
    ]);
    if (text !== state.text) {
      return;
    }
    const found = lint.status === "fulfilled" ? lint.value.findings : [];
    const ranked = ranking.status === "fulfilled" ? ranking.value.groups : [];
    editor.mark(found, ranked.flatMap((group) => (group.wins && group.line ? [group.line] : [])));
    const clean = el("ul", "", note("good", "ok", "No problems found."));
    fill(byId("lint"), lint.status === "rejected" ? failure(lint.reason) : found.length ? findings(found) : clean);
    fill(byId("ranking"), ...(ranking.status === "fulfilled" ? rankingOf(ranking.value) : [failure(ranking.reason)]));
    // An id seldom tells its pool for certain, but the usual rule for it does.
    const pools = ranked.flatMap((it) => it.pool ?? it.pattern?.match(/^\.\*(\w[\w-]*)\.\*$/)?.[1] ?? []);
    showChoices([...pools, ...named]);

    const isAsked = prioritize.length > 0 && preview.status === "fulfilled";
    result = { text: isAsked ? preview.value.text : "", command: commandFor(cordon, prioritize, priority) };
    const hint = el("p", "faint", "Choose a pool to prioritize. A cordon alone leaves the ConfigMap as it is.");
    const outcome = preview.status === "rejected" ? [failure(preview.reason)] : changeOf(preview.value.change);
    const command = result.command && el("pre", "", el("span", "", result.command));
    fill(byId("change"), ...(prioritize.length ? outcome : [hint]), command);
    byId<HTMLButtonElement>("copy-result").disabled = byId<HTMLButtonElement>("download").disabled = !isAsked;
    byId<HTMLButtonElement>("copy-command").disabled = !result.command;
  });

  const change = (changes: Partial<State>) => {
    state = { ...state, ...changes };
    refresh();
  };
  const editor = new Editor(byId("editor"), (text) => change({ text }));

  let shown = "";
  function showChoices(known: string[]): void {
    const pools = [...new Set(known)].toSorted();
    // Drawing them again would take the focus away.
    if (shown !== (shown = pools.join())) {
      fill(byId("choices"), ...pools.map(choiceFor));
    }
  }

  function choiceFor(pool: string): HTMLElement {
    const role = ROLES.find((it) => it !== "leave" && words(state[it]).includes(pool)) ?? "leave";
    const options = ROLES.map((option) => {
      const radio = Object.assign(el("input", ""), { type: "radio", name: `pool-${pool}`, checked: option === role });
      radio.addEventListener("change", () => {
        const pools = (it: "cordon" | "prioritize") =>
          [...words(state[it]).filter((other) => other !== pool), ...(option === it ? [pool] : [])].join(" ");
        named.add(pool);
        change({ cordon: pools("cordon"), prioritize: pools("prioritize") });
      });
      return el("label", "", radio, option);
    });
    return el("div", "bar", el("code", "", pool), el("fieldset", "segments", el("legend", "", pool), ...options));
  }

  function open(): void {
    [state, shown] = [readState(), "stale"];
    named.clear();
    words(`${state.cordon} ${state.prioritize}`).forEach((pool) => named.add(pool));
    FIELDS.forEach((key) => (byId<HTMLInputElement>(key).value = state[key]));
    editor.setText(state.text);
    refresh();
  }

  for (const key of FIELDS) {
    byId(key).addEventListener("input", () => change({ [key]: byId<HTMLInputElement>(key).value }));
  }
  const another = byId<HTMLInputElement>("another");
  another.addEventListener("change", () => {
    words(another.value).forEach((pool) => named.add(pool));
    another.value = "";
    refresh();
  });
  byId("share").addEventListener("click", () => {
    history.replaceState(null, "", linkTo(state));
    void copy(location.href, "link");
  });
  byId("copy-result").addEventListener("click", () => copy(result.text, "result"));
  byId("copy-command").addEventListener("click", () => copy(result.command, "command"));
  byId("download").addEventListener("click", () => {
    const href = URL.createObjectURL(new Blob([result.text], { type: "application/yaml" }));
    Object.assign(el("a", ""), { href, download: "priorities.yaml" }).click();
  });
  addEventListener("hashchange", open);
  open();
}

function table(headers: string[], rows: [isWinner: boolean, ...cells: Child[]][]): HTMLElement {
  const head = el("tr", "", ...headers.map((header) => el("th", "", header)));
  const body = rows.map(([isWinner, ...cells]) =>
    el("tr", isWinner ? "good" : "", ...cells.map((cell) => el("td", "", cell)), el("td", "", isWinner && el("b", "", "wins"))),
  );
  return el("table", "", el("thead", "", head), el("tbody", "", ...body));
}

function rankingOf({ groups, is_decided, findings: notes }: PriorityRanking): Child[] {
  const rows = table(
    ["Group", "Priority", "Rule", "Now"],
    groups.map((it) => [it.wins && is_decided, groupName(it.id), `${it.priority ?? "none"}`, el("code", "", it.pattern)]),
  );
  return [rows, findings(notes.filter((finding) => !finding.line))];
}

function changeOf({ diff, ranking_before, ranking_after, findings: notes }: PriorityChange): Child[] {
  const tone = (line: string) => ({ "+": "added", "-": "removed", "@": "faint" })[line[0] ?? ""] ?? "";
  const lines = diff.trimEnd().split("\n").slice(2).map((line) => el("span", tone(line), line));
  const before = new Map(ranking_before.groups.map((group) => [group.id, group.priority]));
  const rows = table(
    ["Group", "Before", "After", "Then"],
    ranking_after.groups.map((it) => [
      it.wins && ranking_after.is_decided,
      groupName(it.id),
      `${before.get(it.id) ?? "none"}`,
      `${it.priority ?? "none"}`,
    ]),
  );
  return [diff ? el("pre", "", ...lines) : el("p", "", "The priorities stay as they are."), rows, findings(notes)];
}

function commandFor(cordon: string[], prioritize: string[], priority: string): string {
  // A link can name any pool, and this is pasted into a shell.
  if (![...cordon, ...prioritize].every((pool) => /^\w[\w.-]*$/.test(pool)) || !/^(-?\d+)?$/.test(priority)) {
    return "";
  }
  const level = prioritize.length && priority && priority !== "100" ? ` --priority ${priority}` : "";
  if (cordon.length === 0) {
    return prioritize.length ? `poolwright priorities add ${prioritize.join(" ")}${level}` : "";
  }
  const lift = prioritize.length ? ` --prioritize ${prioritize.join(",")}` : "";
  return `poolwright cordon ${cordon.join(" ")}${lift}${level}`;
}
