// What the ConfigMap view shows, and the link that holds it.

import example from "../../../docs/examples/cluster.json";

export interface State {
  text: string;
  groups: string;
  version: string;
  priority: string;
  /** Each a list of pools, with spaces between. */
  cordon: string;
  prioritize: string;
}

function exampleState(): State {
  const { items } = JSON.parse(example) as { items: { data?: Record<string, string> }[] };
  const value = (key: string) => items.find((item) => item.data?.[key])?.data?.[key] ?? "";
  const groups = [...value("status").matchAll(/^- name: (.*)$/gm)].map((match) => match[1]).join("\n");
  const [cordon, prioritize] = ["default-pool", "spot-pool"];
  return { text: value("priorities"), groups, version: "", priority: "100", cordon, prioritize };
}

/** The state in the address's fragment, which a browser never sends anywhere; or the example. */
export function readState(): State {
  const [state, given] = [exampleState(), new URLSearchParams(location.hash.slice(1))];
  for (const key of given.has("text") ? (Object.keys(state) as (keyof State)[]) : []) {
    state[key] = given.get(key) ?? "";
  }
  return state;
}

export function linkTo(state: State): string {
  return new URL(`#${new URLSearchParams({ ...state })}`, location.href).href;
}

export { example };
