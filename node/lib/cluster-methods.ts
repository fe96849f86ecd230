// Generated from bindings/src/operations.rs. Do not edit.

import { type CallOptions, type ProgressOptions, Receiver } from "../../bindings/typescript/receiver.js";
import type * as types from "../../bindings/typescript/types.js";

export class ClusterMethods extends Receiver {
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

  /**
   * Says whether the cluster survives lost nodes, a rush of pods or new manifests, and what it
   * costs then.
   */
  whatIf(options?: types.SnapshotWhatIfOptions & CallOptions): Promise<types.WhatIfReport> {
    return this.ask("what_if", {}, options);
  }

  /** Prices the pods on GKE Autopilot. */
  autopilot(
    options?: types.SnapshotAutopilotOptions & CallOptions,
  ): Promise<types.AutopilotReport> {
    return this.ask("autopilot", {}, options);
  }

  /** Lists the operations that can be undone, the latest first. */
  history(options?: CallOptions): Promise<types.History> {
    return this.ask("history", {}, options);
  }

  /**
   * Says how an operation stands, even one that somebody else is running.
   * @param id The operation's id. When absent, every one that is running, or else the latest.
   */
  status(id?: string | null, options?: CallOptions): Promise<types.OperationStatus> {
    return this.ask("status", { id }, options);
  }

  /**
   * Plans a migration for review, and changes nothing. `apply` runs the plan.
   * @param pools The pools to cordon and drain.
   */
  proposeMigration(
    pools: readonly string[],
    options: types.ClusterProposeMigrationOptions & CallOptions,
  ): Promise<types.Plan> {
    return this.ask("propose_migration", { pools }, options);
  }

  /**
   * Plans a drain for review, and changes nothing. `apply` runs the plan.
   * @param nodes The nodes' names.
   */
  proposeDrain(
    nodes: readonly string[],
    options?: types.ClusterProposeDrainOptions & CallOptions,
  ): Promise<types.Plan> {
    return this.ask("propose_drain", { nodes }, options);
  }

  /** Plans a pass of `rebalance` for review, and changes nothing. `apply` runs the plan. */
  proposeRebalance(
    options?: types.ClusterProposeRebalanceOptions & CallOptions,
  ): Promise<types.Plan> {
    return this.ask("propose_rebalance", {}, options);
  }

  /** Reads kubelets' running settings, and says where they differ. */
  kubeletConfigs(
    options?: types.ClusterKubeletConfigsOptions & CallOptions,
  ): Promise<types.KubeletReport> {
    return this.ask("kubelet_configs", {}, options);
  }

  /**
   * Makes one pass of a resizer.
   * @param deployment The Deployment's name.
   * @param container The name of one of its containers or init containers.
   */
  resize(
    deployment: string,
    container: string,
    options: types.ClusterResizeOptions & CallOptions,
  ): Promise<types.ResizeReport> {
    return this.ask("resize", { deployment, container }, options);
  }

  /**
   * Lifts some pools in the priority ConfigMap, and then cordons others.
   * @param pools The pools whose nodes take no more pods.
   */
  cordon(
    pools: readonly string[],
    options?: types.ClusterCordonOptions & ProgressOptions,
  ): Promise<types.Cordon> {
    return this.ask("cordon", { pools }, options);
  }

  /**
   * Uncordons every node of some pools, whoever cordoned it.
   * @param pools The pools whose nodes take pods again, whoever cordoned them.
   */
  uncordon(
    pools: readonly string[],
    options?: types.ClusterUncordonOptions & ProgressOptions,
  ): Promise<types.Cordon> {
    return this.ask("uncordon", { pools }, options);
  }

  /**
   * Moves the pods of some pools to others: it reserves the new nodes, moves a canary, and
   * returns once every replacement is Ready. If it is cut short, the same call carries on.
   * @param pools The pools to cordon and drain.
   */
  migrate(
    pools: readonly string[],
    options: types.ClusterMigrateOptions & ProgressOptions,
  ): Promise<types.Migration> {
    return this.ask("migrate", { pools }, options);
  }

  /**
   * Empties some nodes with all the care of a migration.
   * @param nodes The nodes' names.
   */
  drain(
    nodes: readonly string[],
    options?: types.ClusterDrainOptions & ProgressOptions,
  ): Promise<types.Migration> {
    return this.ask("drain", { nodes }, options);
  }

  /** Moves the pods of some on-demand nodes to spot pools, where that lowers the bill. */
  rebalance(
    options?: types.ClusterRebalanceOptions & ProgressOptions,
  ): Promise<types.Migration> {
    return this.ask("rebalance", {}, options);
  }

  /**
   * Runs a plan, unless it would now do more harm than was approved.
   * @param plan What one of the `propose_` calls gave, or the JSON of a saved plan.
   */
  apply(plan: unknown, options?: ProgressOptions): Promise<types.Migration> {
    return this.ask("apply", { plan }, options);
  }

  /**
   * Checks that an operation's old nodes are empty, and removes its undo records.
   * @param id The operation's id, from its answer or from `history`.
   */
  finish(
    id: string,
    options?: types.ClusterFinishOptions & ProgressOptions,
  ): Promise<types.Finished> {
    return this.ask("finish", { id }, options);
  }

  /**
   * Undoes a migration, and moves its pods back with the same care.
   * @param id The migration's id, from its answer, its error or `history`. The latest when
   * absent.
   */
  rollback(
    id?: string | null,
    options?: types.ClusterRollbackOptions & ProgressOptions,
  ): Promise<types.Rollback> {
    return this.ask("rollback", { id }, options);
  }

  /**
   * Takes back what one operation changed, and only that. Pods do not move back.
   * @param id The operation's id, from its answer or from `history`. The latest when absent.
   */
  undo(
    id?: string | null,
    options?: types.ClusterUndoOptions & ProgressOptions,
  ): Promise<types.Undone> {
    return this.ask("undo", { id }, options);
  }

  /**
   * Undoes a cordon that is known by its pools, even one that k8s-nodepool-cordon made.
   * @param pools The pools whose nodes take no more pods.
   */
  undoCordon(
    pools: readonly string[],
    options?: types.ClusterUndoCordonOptions & ProgressOptions,
  ): Promise<types.Undone> {
    return this.ask("undo_cordon", { pools }, options);
  }

  /**
   * Adds rules to the priority ConfigMap.
   * @param pools Pools, each of which stands for the pattern that matches its groups.
   */
  addPriorities(
    pools: readonly string[],
    options?: types.ClusterAddPrioritiesOptions & ProgressOptions,
  ): Promise<types.Cordon> {
    return this.ask("add_priorities", { pools }, options);
  }

  /**
   * Removes rules from the priority ConfigMap.
   * @param pools Pools, each of which stands for the pattern that matches its groups.
   */
  removePriorities(
    pools: readonly string[],
    options?: types.ClusterRemovePrioritiesOptions & ProgressOptions,
  ): Promise<types.Cordon> {
    return this.ask("remove_priorities", { pools }, options);
  }

  /**
   * Adds and removes taints.
   * @param specs As for kubectl: `key=value:Effect` or `key:Effect` adds, `key:Effect-` or
   * `key-` removes.
   */
  taint(
    specs: readonly string[],
    options?: types.ClusterTaintOptions & ProgressOptions,
  ): Promise<types.TaintReport> {
    return this.ask("taint", { specs }, options);
  }

  /**
   * Sets or removes a node condition.
   * @param edit The change.
   */
  setCondition(
    edit: types.ConditionEdit,
    options?: types.ClusterSetConditionOptions & ProgressOptions,
  ): Promise<types.ConditionReport> {
    return this.ask("set_condition", { edit }, options);
  }

  /** Marks pods as safe for the autoscaler to evict, in one pass. */
  annotate(
    options?: types.ClusterAnnotateOptions & ProgressOptions,
  ): Promise<types.AnnotateReport> {
    return this.ask("annotate", {}, options);
  }

  /** Runs the controllers until it is stopped. */
  runControllers(
    options?: types.ClusterRunControllersOptions & ProgressOptions,
  ): Promise<types.ControllersReport> {
    return this.ask("run_controllers", {}, options);
  }
}
