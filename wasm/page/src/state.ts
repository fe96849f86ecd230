// What the ConfigMap view shows: the example, a link's contents, or the user's own work.

import example from "../../../docs/examples/cluster.json";
import { words } from "./form.js";
import { load, save } from "./store.js";

/** What a link holds. */
const SHARED = ["text", "groups", "version", "priority", "namespace", "pools", "cordon", "prioritize"] as const;

/** `pools` are those that the user named. It, `cordon` and `prioritize` have spaces between names. */
export interface State extends Record<(typeof SHARED)[number], string> {
  /** Whether the groups and the choices came with the example, and so must go with it. */
  isExample: boolean;
  /** The file that the text came from. The editor itself knows only line feeds. */
  file: { name: string; eol: string } | null;
}

function fromExample(key: string): string {
  const { items } = JSON.parse(example) as { items: { data?: Record<string, string> }[] };
  return items.find((item) => item.data?.[key])?.data?.[key] ?? "";
}

export const EXAMPLE: State = {
  text: fromExample("priorities"),
  groups: [...fromExample("status").matchAll(/^- name: (.*)$/gm)].map((match) => match[1]).join("\n"),
  version: "",
  priority: "",
  namespace: "",
  pools: "default-pool highmem-pool spot-pool",
  cordon: "default-pool",
  prioritize: "spot-pool",
  isExample: true,
  file: null,
};

/** Ids with blanks or commas between them, or in a JSON array. Only a quoted one can have a blank in it. */
export function groupIds(text: string): string[] {
  const ids = [...text.matchAll(/"([^"\n]*)"|'([^'\n]*)'|([^\s,;"'[\]]+)/g)].map(([, double, single, bare]) => double ?? single ?? bare ?? "");
  // A YAML list has a dash before each.
  return ids.filter((id) => id && id !== "-");
}

/** Takes the example's groups and pools out, once the text or the groups are the user's own. */
export function unmixed(state: State, isPasted: boolean): State {
  const exampleIds = groupIds(EXAMPLE.groups);
  const ownIds = groupIds(state.groups).filter((id) => !exampleIds.includes(id));
  const [heading = ""] = EXAMPLE.text.split("\n");
  const isOwnText = isPasted || !state.text.includes(heading);
  const hasExampleIds = ownIds.length < groupIds(state.groups).length;
  if (!state.isExample || (!isOwnText && hasExampleIds)) {
    return state;
  }
  const own = (pools: string) => words(pools).filter((pool) => !words(EXAMPLE.pools).includes(pool)).join(" ");
  const groups = hasExampleIds ? ownIds.join("\n") : state.groups;
  return { ...state, isExample: false, groups, pools: own(state.pools), cordon: own(state.cordon), prioritize: own(state.prioritize) };
}

/** Each entry of the history has its own state, so that opening a link never replaces work. */
function entryKey(): string {
  if (typeof history.state !== "string") {
    history.replaceState(`entry.${Math.random()}`, "");
  }
  return history.state;
}

/** This entry's state; or else the fragment's, which a browser never sends anywhere; or the last. */
export function readState(): State {
  const kept = load<State>(entryKey());
  const given = new URLSearchParams(location.hash.slice(1));
  if (kept || !given.has("text")) {
    return kept ?? load<State>(load<string>("entry") ?? "") ?? EXAMPLE;
  }
  const state = { ...EXAMPLE, isExample: given.has("example") };
  SHARED.forEach((key) => (state[key] = (given.get(key) ?? "").replaceAll(/\r\n?/g, "\n")));
  return state;
}

/** Says whether it will outlast a reload. A link in the address is taken out once it is stale. */
export function keepState(state: State, isEdited: boolean): boolean {
  if (isEdited && location.hash) {
    history.replaceState(entryKey(), "", location.pathname + location.search);
  }
  return save(entryKey(), state) && save("entry", entryKey());
}

/** Starts a new entry of the history, so that Back returns to the present state. */
export function startEntry(): void {
  history.pushState(null, "", location.pathname + location.search);
}

export function linkTo(state: State): string {
  const fields = SHARED.map((key) => [key, state[key]]);
  return new URL(`#${new URLSearchParams(state.isExample ? [...fields, ["example", ""]] : fields)}`, location.href).href;
}

export { example };
