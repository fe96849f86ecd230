// What advice calls the page's controls, by the field of a request that each one sets.

const LABELS = {
  allow: "Allow",
  arch: "Architectures",
  autoscaler_flags: "Autoscaler flags",
  autoscaler_namespace: "Autoscaler namespace",
  delete_emptydir_data: "Delete emptyDir data",
  force: "Force",
  groups: "Group ids",
  headroom: "Headroom %",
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
  read_files: "“Open a dump”",
};
