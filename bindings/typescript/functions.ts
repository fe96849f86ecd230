// Generated from bindings/src/operations.rs. Do not edit.

import { call } from "./engine.js";
import type * as types from "./types.js";

/**
 * Gives the rules in a text as the autoscaler reads them.
 * @param text The bare priorities, a manifest, Helm values or a dump. The snapshot's own when
 * absent.
 */
export function showPriorities(
  text?: string | null,
  options?: types.ShowPrioritiesOptions,
): types.PriorityList {
  return call("show_priorities", { text }, options);
}

/**
 * Finds what is wrong or doubtful in some priorities, each with its line and column.
 * @param text The bare priorities, a manifest, Helm values or a dump. The snapshot's own when
 * absent.
 */
export function lintPriorities(
  text?: string | null,
  options?: types.LintPrioritiesOptions,
): types.PriorityLint {
  return call("lint_priorities", { text }, options);
}

/**
 * Gives each group's priority, the rule that gives it, and who wins.
 * @param text The bare priorities, a manifest, Helm values or a dump. The snapshot's own when
 * absent.
 */
export function rankPriorities(
  text?: string | null,
  options?: types.RankPrioritiesOptions,
): types.PriorityRanking {
  return call("rank_priorities", { text }, options);
}

/**
 * Adds rules to a text. Comments, order, quoting and line ends stay.
 * @param text The bare priorities, a manifest, Helm values or a dump.
 */
export function addPriorities(
  text: string,
  options?: types.AddPrioritiesOptions,
): types.EditedPriorities {
  return call("add_priorities", { text }, options);
}

/**
 * Removes rules from a text.
 * @param text The bare priorities, a manifest, Helm values or a dump.
 */
export function removePriorities(
  text: string,
  options?: types.RemovePrioritiesOptions,
): types.EditedPriorities {
  return call("remove_priorities", { text }, options);
}

/**
 * Says what cordoning would do to the priorities in a text.
 * @param text The bare priorities, a manifest, Helm values or a dump. Empty where there are
 * none yet.
 */
export function previewPriorities(
  text: string,
  options?: types.PreviewPrioritiesOptions,
): types.EditedPriorities {
  return call("preview_priorities", { text }, options);
}

/**
 * Gives bare priorities as a ConfigMap manifest, or null if they are in a larger file.
 * @param text The priorities.
 */
export function prioritiesManifest(
  text: string,
  options?: types.PrioritiesManifestOptions,
): string | null {
  return call("priorities_manifest", { text }, options);
}

/**
 * Gives the simplest pattern that matches one pool's groups, and no others.
 * @param pool The pool's name.
 */
export function poolPattern(
  pool: string,
  options?: types.PoolPatternOptions,
): types.PoolPattern {
  return call("pool_pattern", { pool }, options);
}

/**
 * Reads and checks taints in kubectl's syntax.
 * @param specs As for kubectl: `key=value:Effect` or `key:Effect` adds, `key:Effect-` or `key-`
 * removes.
 */
export function parseTaints(specs: readonly string[]): types.TaintEdit {
  return call("parse_taints", { specs });
}

/**
 * Says what some specs do to a list of taints.
 * @param taints The node's taints now.
 * @param specs As for kubectl: `key=value:Effect` or `key:Effect` adds, `key:Effect-` or `key-`
 * removes.
 */
export function diffTaints(
  taints: readonly (types.TaintInput | types.Taint)[],
  specs: readonly string[],
  options?: types.DiffTaintsOptions,
): types.TaintDiff {
  return call("diff_taints", { taints, specs }, options);
}

/**
 * Says what an edit does to a list of node conditions.
 * @param conditions The node's conditions now.
 * @param edit The change.
 */
export function diffConditions(
  conditions: readonly (types.NodeConditionInput | types.NodeCondition)[],
  edit: types.ConditionEdit,
  options?: types.DiffConditionsOptions,
): types.ConditionDiff {
  return call("diff_conditions", { conditions, edit }, options);
}

/**
 * Reads the reply of a kubelet's `/configz`.
 * @param text The body of the reply: `{"kubeletconfig": {…}}`.
 */
export function parseKubeletConfig(text: string): types.KubeletConfig {
  return call("parse_kubelet_config", { text });
}

/**
 * Finds the settings in which some kubelets differ.
 * @param nodes Each node's `settings`, by node name.
 */
export function compareKubelets(
  nodes: Record<string, Record<string, unknown>>,
): types.KubeletComparison {
  return call("compare_kubelets", { nodes });
}

/**
 * Reads crane's topology-awareness attribute.
 * @param attributes The object's labels or annotations.
 */
export function topologyAwareness(
  attributes: Record<string, string>,
): types.TopologyAwareness {
  return call("topology_awareness", { attributes });
}

/**
 * Gives the name of a NUMA zone.
 * @param id The NUMA node's number.
 */
export function numaZone(id: number): types.NumaZone {
  return call("numa_zone", { id });
}

/**
 * Works out what a container needs in a cluster of some size.
 * @param policy How much the container needs.
 * @param size The number of nodes, or of containers if the policy counts those.
 */
export function estimateResources(
  policy: types.ResizePolicyInput | types.ResizePolicy,
  size: number,
): types.ResourceEstimate {
  return call("estimate_resources", { policy, size });
}

/**
 * Decides one pass of a resizer.
 * @param policy How much the container needs.
 * @param size The number of nodes, or of containers if the policy counts those.
 * @param current What the container has now.
 */
export function decideResize(
  policy: types.ResizePolicyInput | types.ResizePolicy,
  size: number,
  current: types.ContainerResourcesInput | types.ContainerResources,
  options?: types.DecideResizeOptions,
): types.ResizeDecision {
  return call("decide_resize", { policy, size, current }, options);
}

/**
 * Lays a `NannyConfiguration` over a resizer's policy.
 * @param text The file's text.
 */
export function applyNannyConfig(
  text: string,
  options?: types.ApplyNannyConfigOptions,
): types.ResizePolicy {
  return call("apply_nanny_config", { text }, options);
}

/**
 * Turns pages of Google's, Azure's or AWS's price lists into a price file.
 * @param pages The JSON of each page: of Google's `services.skus.list`, of Azure's Retail
 * Prices API, of `aws ec2 describe-spot-price-history`, or of `aws pricing get-products`.
 */
export function parseCatalog(
  pages: readonly string[],
  options?: types.ParseCatalogOptions,
): types.PriceList {
  return call("parse_catalog", { pages }, options);
}

/**
 * Lists a region's machine types, with their prices and their room for pods.
 * @param region The region, such as `us-central1`, `eu-west-2` or `uksouth`.
 */
export function machines(region: string, options?: types.MachinesOptions): types.MachineList {
  return call("machines", { region }, options);
}

/** Gives the kubectl command that makes a complete dump of a cluster. */
export function dumpCommand(options?: types.DumpCommandOptions): string {
  return call("dump_command", {}, options);
}

/**
 * Reads the project, location and cluster out of a context name of gcloud's.
 * @param name Such as `gke_shop_us-central1-a_prod`.
 */
export function parseGkeContext(name: string): types.GkeContext {
  return call("parse_gke_context", { name });
}

/**
 * Reads a Kubernetes quantity exactly.
 * @param text A quantity, such as `250m` or `1.5Gi`.
 */
export function parseQuantity(text: string): types.ParsedQuantity {
  return call("parse_quantity", { text });
}

/**
 * Adds quantities exactly.
 * @param quantities The quantities to add. A leading `-` subtracts one.
 */
export function sumQuantities(quantities: readonly string[]): types.ParsedQuantity {
  return call("sum_quantities", { quantities });
}

/**
 * Gives -1, 0 or 1 as the first quantity is less than, equal to or more than the second.
 * @param left A quantity.
 * @param right The quantity to compare it with.
 */
export function compareQuantities(left: string, right: string): number {
  return call("compare_quantities", { left, right });
}

/**
 * Says whether labels meet a selector.
 * @param selector A label selector as kubectl takes it, such as `app=web,tier notin (cache)`.
 * @param labels An object's labels.
 */
export function matchesSelector(selector: string, labels: Record<string, string>): boolean {
  return call("matches_selector", { selector, labels });
}
