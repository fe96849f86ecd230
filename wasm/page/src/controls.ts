// What advice calls the page's controls, by the field of a request that each one sets.

const LABELS = {
  allow: "Allow",
  apply: "Manifests to apply",
  arch: "Architectures",
  autoscaler_flags: "Autoscaler flags",
  autoscaler_namespace: "Autoscaler namespace",
  delete_emptydir_data: "Delete emptyDir data",
  delete_emptydir_volumes: "Disposable emptyDirs",
  force: "Force",
  groups: "Group ids",
  headroom: "Headroom %",
  hpa_max: "HPAs at their maximum",
  lose_nodes: "Lose nodes",
  lose_spot: "Lose spot",
  lose_zone: "Lose a zone",
  machine_types: "Machine types",
  no_downtime: "No downtime",
  no_surge: "No surge",
  no_sustained_use: "No sustained use",
  pool_label: "Pool label",
  pool_shapes: "Machine type",
  pricing: "Price file",
  priority: "Priority",
  region: "Autopilot region",
  skip_blocked: "Skip blocked pods",
  spot: "Allow spot",
  to: "Into",
};

export const CONTROLS: Record<string, string> = {
  ...Object.fromEntries(Object.entries(LABELS).map(([field, label]) => [field, `the “${label}” option`])),
  descriptions: "that file and the dump together, in “Open a dump”",
  prometheus: "“Open a dump” a file from `poolwright snapshot --prometheus URL`",
  read_files: "“Open a dump”",
};

/** What does the work of a command here. One that acts on a live cluster has no counterpart. */
const COMMANDS: Record<string, string> = {
  "cost autopilot": "“On GKE Autopilot”",
  drain: "“Migration”",
  fleet: "another tab of the browser",
  machines: "the “Machine type” of a new pool",
  pools: "the picture of the pools",
  "priorities add": "“Try a cordon”",
  "priorities lint": "the ConfigMap view",
  "priorities rank": "“Who wins”",
  snapshot: "the command under “To make a complete dump”",
  "what-if": "“What if”",
};

/** Advice, with the page's own controls in place of the commands that it marks as code. */
export function withControls(advice: string): string {
  const command = /`(?:poolwright |(?=priorities ))([a-z-]+(?: [a-z]+)?)(?: POOL| --apply FILE| > cluster\.json)?`/g;
  return advice.replaceAll(command, (span, name: string) => COMMANDS[name] ?? span).replace(" | poolwright … -f -", ", and use what that prints");
}
