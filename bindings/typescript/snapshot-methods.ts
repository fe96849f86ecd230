// Generated from bindings/src/operations.rs. Do not edit.

import { type CallOptions, Freeable } from "./receiver.js";
import type * as types from "./types.js";

export abstract class SnapshotMethods extends Freeable {
  /** Writes the snapshot as JSON text: a Kubernetes `List` with no secrets in it. */
  dump(options?: CallOptions): Promise<string> {
    return this.ask("dump", {}, options);
  }

  /** Describes each pool. */
  pools(options?: CallOptions): Promise<types.PoolReport> {
    return this.ask("pools", {}, options);
  }

  /** Gives the rules of the priority ConfigMap as the autoscaler reads them. */
  showPriorities(
    options?: types.SnapshotShowPrioritiesOptions & CallOptions,
  ): Promise<types.PriorityList> {
    return this.ask("show_priorities", {}, options);
  }

  /** Finds what is wrong or doubtful in the priorities. */
  lintPriorities(
    options?: types.SnapshotLintPrioritiesOptions & CallOptions,
  ): Promise<types.PriorityLint> {
    return this.ask("lint_priorities", {}, options);
  }

  /** Gives each group's priority, the rule that gives it, and who wins. */
  rankPriorities(
    options?: types.SnapshotRankPrioritiesOptions & CallOptions,
  ): Promise<types.PriorityRanking> {
    return this.ask("rank_priorities", {}, options);
  }

  /**
   * Gives the simplest pattern that matches one pool's groups, and no others.
   * @param pool The pool's name.
   */
  poolPattern(
    pool: string,
    options?: types.SnapshotPoolPatternOptions & CallOptions,
  ): Promise<types.PoolPattern> {
    return this.ask("pool_pattern", { pool }, options);
  }

  /**
   * Says what cordoning would do.
   * @param pools The pools whose nodes take no more pods.
   */
  planCordon(
    pools: readonly string[],
    options?: types.SnapshotPlanCordonOptions & CallOptions,
  ): Promise<types.Cordon> {
    return this.ask("plan_cordon", { pools }, options);
  }

  /**
   * Says what uncordoning would do.
   * @param pools The pools whose nodes take pods again, whoever cordoned them.
   */
  planUncordon(
    pools: readonly string[],
    options?: types.SnapshotPlanUncordonOptions & CallOptions,
  ): Promise<types.Cordon> {
    return this.ask("plan_uncordon", { pools }, options);
  }

  /**
   * Says where each pod would go, how many nodes that takes, and what would go wrong.
   * @param pools The pools to cordon and drain.
   */
  planMigration(
    pools: readonly string[],
    options: types.SnapshotPlanMigrationOptions & CallOptions,
  ): Promise<types.Migration> {
    return this.ask("plan_migration", { pools }, options);
  }

  /**
   * Says how a drain would go.
   * @param nodes The nodes' names.
   */
  planDrain(
    nodes: readonly string[],
    options?: types.SnapshotPlanDrainOptions & CallOptions,
  ): Promise<types.Migration> {
    return this.ask("plan_drain", { nodes }, options);
  }

  /** Says which on-demand nodes would be emptied onto spot, and why each other would be left. */
  planRebalance(
    options?: types.SnapshotPlanRebalanceOptions & CallOptions,
  ): Promise<types.Migration> {
    return this.ask("plan_rebalance", {}, options);
  }

  /**
   * Says how a migration would be undone, and its pods moved back.
   * @param id The migration's id, from its answer, its error or `history`. The latest when
   * absent.
   */
  planRollback(
    id?: string | null,
    options?: types.SnapshotPlanRollbackOptions & CallOptions,
  ): Promise<types.Rollback> {
    return this.ask("plan_rollback", { id }, options);
  }

  /**
   * Says what a taint edit would do.
   * @param specs As for kubectl: `key=value:Effect` or `key:Effect` adds, `key:Effect-` or
   * `key-` removes.
   */
  planTaints(
    specs: readonly string[],
    options?: types.SnapshotPlanTaintsOptions & CallOptions,
  ): Promise<types.TaintReport> {
    return this.ask("plan_taints", { specs }, options);
  }

  /** Says which pods the annotator would mark. */
  planAnnotations(
    options?: types.SnapshotPlanAnnotationsOptions & CallOptions,
  ): Promise<types.AnnotateReport> {
    return this.ask("plan_annotations", {}, options);
  }

  /** Lists the operations that can be undone. */
  history(options?: CallOptions): Promise<types.History> {
    return this.ask("history", {}, options);
  }

  /** Says on which nodes a pod fits, and why not on the others. */
  fit(options?: types.SnapshotFitOptions & CallOptions): Promise<types.FitReport> {
    return this.ask("fit", {}, options);
  }

  /** Says for each node whether the autoscaler could remove it and, if not, why. */
  blockers(
    options?: types.SnapshotBlockersOptions & CallOptions,
  ): Promise<types.BlockersReport> {
    return this.ask("blockers", {}, options);
  }

  /** Prices the nodes, and shares that out by their pods' requests. */
  cost(options?: types.SnapshotCostOptions & CallOptions): Promise<types.CostReport> {
    return this.ask("cost", {}, options);
  }

  /** Finds the cheapest pools that the pods really fit on, and the way there. */
  optimize(
    options?: types.SnapshotOptimizeOptions & CallOptions,
  ): Promise<types.Optimization> {
    return this.ask("optimize", {}, options);
  }

  /** Gives the proposal of `optimize` as a plan, and changes nothing. `apply` runs the plan. */
  proposeOptimization(
    options?: types.SnapshotProposeOptimizationOptions & CallOptions,
  ): Promise<types.Plan> {
    return this.ask("propose_optimization", {}, options);
  }

  /** Recommends requests from the snapshot's usage, and picks the few edits that free nodes. */
  rightsize(
    options?: types.SnapshotRightsizeOptions & CallOptions,
  ): Promise<types.RightsizeReport> {
    return this.ask("rightsize", {}, options);
  }

  /**
   * Says whether the cluster survives lost nodes, a rush of pods or new manifests, and what it
   * costs then.
   */
  whatIf(options?: types.SnapshotWhatIfOptions & CallOptions): Promise<types.WhatIfReport> {
    return this.ask("what_if", {}, options);
  }

  /**
   * Says how applying a saved plan would go.
   * @param plan What one of the `propose_` calls gave, or the JSON of a saved plan.
   */
  previewPlan(plan: unknown, options?: CallOptions): Promise<types.Migration> {
    return this.ask("preview_plan", { plan }, options);
  }

  /** Prices the pods on GKE Autopilot. */
  autopilot(
    options?: types.SnapshotAutopilotOptions & CallOptions,
  ): Promise<types.AutopilotReport> {
    return this.ask("autopilot", {}, options);
  }
}
