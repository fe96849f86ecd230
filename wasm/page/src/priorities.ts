// The ConfigMap view.

import { type Ask, latest } from "./ask.js";
import { byId, copy, el, fill, help, note, snippet } from "./dom.js";
import { Editor } from "./editor.js";
import { download, onChosen } from "./files.js";
import { failure, findings, isError, reveal } from "./findings.js";
import { numberIn, words } from "./form.js";
import { changeOf, commandFor, rankingOf } from "./rankings.js";
import { EXAMPLE, groupIds, keepState, linkTo, readState, startEntry, type State, unmixed } from "./state.js";

const ROLES = ["leave", "cordon", "prioritize"] as const;
const FIELDS = ["groups", "version", "priority", "namespace"] as const;
const CORRECT_FIRST = "Correct the errors in the priorities first.";
/** A larger file can only be a dump. */
export const LARGEST_TEXT = 2 ** 21;

const input = (id: string) => byId<HTMLInputElement>(id);
const valueOf = <Value>(result: PromiseSettledResult<Value>) => (result.status === "fulfilled" ? result.value : undefined);

/** Gives a function that opens a file in the view. */
export function showPriorities(ask: Ask): (file: File) => Promise<void> {
  let state = EXAMPLE;
  let offers = { result: "", manifest: "" };

  const refresh = latest(async () => {
    const asked = state;
    const { text } = asked;
    const common = { groups: groupIds(asked.groups), autoscalerVersion: asked.version || undefined };
    const [cordon, prioritize] = [words(asked.cordon), words(asked.prioritize)];
    const askPreview = async () => {
      const priority = numberIn(input("priority"));
      const edited = await ask("preview", text, { ...common, cordon, prioritize, priority });
      return { ...edited, command: commandFor(cordon, prioritize, priority) };
    };
    const [lint, ranking, preview] = await Promise.allSettled([ask("lint", text, common), ask("rank", text, common), askPreview()]);
    const found = valueOf(lint)?.findings;
    const isValid = !!found && !found.some(isError);
    // An edit can start from an empty text, which is an error by itself.
    const isSound = isValid || !!found?.filter(isError).every(({ code }) => ["empty-priorities", "wrong-data-key"].includes(code));
    const result = (prioritize.length > 0 ? isSound && valueOf(preview)?.text : isValid && text) || "";
    const manifest = result && (await ask("manifest", result, { namespace: asked.namespace.trim() || undefined }).catch(() => ""));
    if (asked !== state) {
      return;
    }

    const ranked = valueOf(ranking)?.groups ?? [];
    editor.mark(found ?? [], ranked.flatMap((group) => (group.wins && group.line ? [group.line] : [])));
    const clean = el("ul", "", note("good", "ok", "No problems found."));
    fill(byId("lint"), lint.status === "rejected" ? failure(lint.reason, asked.file?.name) : found?.length ? findings(found) : clean);
    const explain = (error: { code?: string }) => {
      const hint = error.code === "no-groups" && "Give the ids of your node groups below, to see which of them wins.";
      const isShownAlready = !isValid && error.code && (lint.status === "rejected" || error.code === "invalid-priorities");
      return [isShownAlready ? help(CORRECT_FIRST) : hint ? help(hint) : failure(error)];
    };
    fill(byId("ranking"), ...(ranking.status === "fulfilled" ? rankingOf(ranking.value) : explain(ranking.reason)));
    // Only names that are certain are offered: the command refuses a pool that does not exist.
    showChoices([...ranked.flatMap((group) => group.pool ?? []), ...words(asked.pools), ...cordon, ...prioritize]);

    const hint = help("Choose a pool to prioritize. A cordon alone leaves the ConfigMap as it is, so “Download” gives the text as it stands.");
    const outcome = preview.status === "rejected" ? explain(preview.reason) : isSound ? changeOf(preview.value.change) : [help(CORRECT_FIRST)];
    const command = prioritize.length > 0 ? valueOf(preview)?.command : commandFor(cordon, [], undefined);
    const caution = help("The command acts on the cluster's own copy of the ConfigMap, not on the text in this editor.");
    fill(byId("change"), ...(prioritize.length > 0 ? outcome : [hint]), ...(command ? [snippet(command, "command"), caution] : []));
    offers = { result, manifest: manifest || "" };
    input("copy-result").disabled = input("download").disabled = !result;
    byId("manifest").hidden = !manifest;
  });

  function show(next: State, isEdited: boolean): void {
    state = next;
    FIELDS.filter((key) => input(key).value !== state[key]).forEach((key) => (input(key).value = state[key]));
    fill(byId("file-error"));
    byId("is-example").hidden = !state.isExample;
    byId("not-kept").hidden = keepState(state, isEdited);
    refresh();
  }

  const change = (changes: Partial<State>, isPasted = false) => show(unmixed({ ...state, ...changes }, isPasted), true);
  const editor = new Editor(byId("editor"), EXAMPLE.text, ({ text, isPasted, isReplaced }) =>
    change({ text, file: isReplaced ? null : state.file }, isPasted),
  );

  const roleOf = (pool: string) => ROLES.find((role) => role !== "leave" && words(state[role]).includes(pool)) ?? "leave";

  let shown = "";
  function showChoices(known: string[]): void {
    const pools = [...new Set(known)].toSorted();
    // Drawing them again would take the focus away.
    if (shown !== pools.join()) {
      shown = pools.join();
      fill(byId("choices"), ...pools.map(choiceFor));
    }
    for (const radio of byId("choices").querySelectorAll("input")) {
      radio.checked = radio.value === roleOf(radio.name);
    }
  }

  function choiceFor(pool: string): HTMLElement {
    const options = ROLES.map((value) => {
      const radio = Object.assign(el("input", ""), { type: "radio", name: pool, value });
      radio.addEventListener("change", () => {
        const others = (list: string) => words(list).filter((other) => other !== pool);
        const poolsTo = (role: "cordon" | "prioritize") => [...others(state[role]), ...(value === role ? [pool] : [])].join(" ");
        change({ pools: [...others(state.pools), pool].join(" "), cordon: poolsTo("cordon"), prioritize: poolsTo("prioritize") });
      });
      return el("label", "", radio, value);
    });
    return el("div", "bar", el("code", "", pool), el("fieldset", "segments", el("legend", "", pool), ...options));
  }

  function open(next: State): void {
    editor.reset(next.text);
    show(next, false);
  }

  async function openFile(file: File): Promise<void> {
    const refuse = (error: unknown) => reveal(byId("file-error"), failure(error, file.name));
    if (file.size > LARGEST_TEXT) {
      return refuse({ message: "it is too large for a ConfigMap", help: "if it is a dump, open it in the Cluster view" });
    }
    const written = await ask("text", file).catch(refuse);
    if (typeof written === "string") {
      const source = { name: file.name, eol: written.includes("\r\n") ? "\r\n" : "\n" };
      startEntry();
      open(unmixed({ ...state, text: written.replaceAll(/\r\n?/g, "\n"), file: source }, true));
    }
  }

  const onClick = (id: string, act: () => unknown) => byId(id).addEventListener("click", act);
  FIELDS.forEach((key) => input(key).addEventListener("input", () => change({ [key]: input(key).value })));
  input("another").addEventListener("change", () => {
    change({ pools: words(`${state.pools} ${input("another").value}`).join(" ") });
    input("another").value = "";
  });
  onChosen("priorities-file", ([file]) => file && openFile(file));
  onClick("load-example", () => {
    startEntry();
    open(EXAMPLE);
  });
  onClick("share", () => {
    history.replaceState(history.state, "", linkTo(state));
    return copy(location.href, "link, which holds all of the text in the editor");
  });
  onClick("copy-result", () => copy(offers.result, "result"));
  onClick("download", () => download(state.file?.name ?? "priorities.yaml", offers.result.replaceAll("\n", state.file?.eol ?? "\n")));
  onClick("copy-manifest", () => copy(offers.manifest, "manifest"));
  onClick("download-manifest", () => download("cluster-autoscaler-priority-expander.yaml", offers.manifest));
  addEventListener("popstate", () => open(readState()));
  open(readState());
  return openFile;
}
