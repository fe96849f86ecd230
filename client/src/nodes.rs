//! Nodes' taints and conditions, and their kubelets' settings.

use std::{collections::BTreeMap, time::SystemTime};

use poolwright_core::{
    Error, ErrorKind, Finding, Result, Snapshot, codes,
    conditions::{ConditionChange, ConditionEdit},
    kubelet::{
        self, CompareKubeletsRequest, KubeletConfig, KubeletDifference, ParseKubeletConfigRequest,
    },
    snapshot::{Kind, Node, Object, SnapshotBuilder},
    steps::{NodeSelection, Operation},
    taints::{NodeTaints, TaintReport, TaintRequest, plan_taints},
    undo::UNCHANGED,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Cluster, Control, Scope,
    api::{CONFLICT_RETRIES, Call, Edited, Path},
    operation_log::LiveEntry,
};

/// Asks for a condition to be set on some nodes, or removed from them.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ConditionRequest {
    /// The nodes, by name. Give these, or else `pools` or `selector`.
    pub nodes: Vec<String>,
    /// The nodes of these pools.
    pub pools: Vec<String>,
    /// The nodes with these labels, written as for `kubectl -l`.
    pub selector: Option<String>,
    /// The change.
    pub edit: ConditionEdit,
    /// How often to read a node again and retry after a conflict. Default: 50.
    pub retries: Option<u32>,
    /// Say what would change, and write nothing.
    pub dry_run: bool,
}

impl ConditionRequest {
    /// Applies this edit. Choose the nodes with `nodes`, or else `pools` or `selector`.
    ///
    /// ```
    /// use poolwright_client::{core::conditions::ConditionEdit, nodes::ConditionRequest};
    /// let edit = ConditionEdit::new("Drained", "True").reason("Maintenance");
    /// let request = ConditionRequest::new(edit).pools(["old"]).dry_run(true);
    /// assert_eq!(request.pools, ["old"]);
    /// ```
    pub fn new(edit: ConditionEdit) -> Self {
        Self { edit, ..Self::default() }
    }
}

poolwright_core::setters! {
    ConditionRequest {
        nodes: texts,
        pools: texts,
        selector: text,
        retries: some(u32),
        dry_run: switch,
    }
}

/// What a condition edit did, or would do.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ConditionReport {
    /// Whether nothing was written.
    pub dry_run: bool,
    /// Each chosen node, sorted by name.
    pub nodes: Vec<ConditionChange>,
}

/// Asks for the settings of some nodes' kubelets.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct KubeletRequest {
    /// The nodes, by name. Give these, or else `pools` or `selector`.
    pub nodes: Vec<String>,
    /// The nodes of these pools.
    pub pools: Vec<String>,
    /// The nodes with these labels, written as for `kubectl -l`.
    pub selector: Option<String>,
}

poolwright_core::setters! {
    KubeletRequest {
        nodes: texts,
        pools: texts,
        selector: text,
    }
}

/// Some kubelets' settings, and where they differ.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct KubeletReport {
    /// By node name.
    pub nodes: BTreeMap<String, KubeletConfig>,
    /// The settings that are not the same on all of them.
    pub differences: Vec<KubeletDifference>,
    /// An error for each kubelet that could not be read.
    pub findings: Vec<Finding>,
}

impl Cluster {
    /// Adds and removes taints. Nobody else's edit is lost, and `undo` takes this one back.
    ///
    /// ```no_run
    /// # async fn example(cluster: poolwright_client::Cluster) -> poolwright_client::Result<()> {
    /// use poolwright_client::{Control, core::taints::TaintRequest};
    /// let request = TaintRequest::new(["gpu=a100:NoSchedule"]).pools(["gpu"]);
    /// println!("{:?}", cluster.taint(&request, &Control::default()).await?.id);
    /// # Ok(()) }
    /// ```
    pub async fn taint(&self, request: &TaintRequest, control: &Control) -> Result<TaintReport> {
        let selection = request.choice()?;
        let snapshot = control.run(self.with_log(self.read_nodes(&selection))).await?;
        let mut report = plan_taints(&snapshot, request)?;
        report.dry_run = request.dry_run;
        let has_work = report.nodes.iter().any(|node| node.changed);
        let operation = Operation::tainting(&snapshot, request, has_work, SystemTime::now());
        let changed = report
            .nodes
            .iter_mut()
            .zip(selection.among(&snapshot)?)
            .filter(|(plan, _)| plan.changed);
        let mut jobs = Vec::new();
        for (plan, node) in changed {
            jobs.push((
                format!("Node {}", plan.name),
                self.taint_node(node, request, &operation, plan),
            ));
        }
        if has_work && !request.dry_run {
            control.run(self.api.require(&[("patch", Path::of(Kind::Node))])).await?;
            let taint =
                self.each("taint", jobs, |object, _, count| control.report_change(object, count));
            self.logged(&LiveEntry::new(operation.log_entry()), control.run(taint)).await?;
        } else {
            drop(jobs);
        }
        let is_undoable = (has_work || operation.is_resumed()) && !request.dry_run;
        report.id = Some(if is_undoable { operation.id() } else { UNCHANGED }.into());
        Ok(report)
    }

    async fn taint_node(
        &self,
        node: &Node,
        request: &TaintRequest,
        operation: &Operation,
        result: &mut NodeTaints,
    ) -> Result<Edited> {
        let decide = |node: &Node| {
            let plan = request.on(node)?;
            let write = operation.taint(node, &plan.taints)?;
            if write.is_some() {
                *result = plan;
            }
            Ok(write)
        };
        let path = Path::object(Kind::Node, node.metadata());
        self.api.edit(&path, Some(node), request.retries.unwrap_or(CONFLICT_RETRIES), decide).await
    }

    /// Sets or removes a condition, through the status subresource. The others stay untouched.
    pub async fn set_condition(
        &self,
        request: &ConditionRequest,
        control: &Control,
    ) -> Result<ConditionReport> {
        let selection =
            NodeSelection::new(&request.nodes, &request.pools, request.selector.as_deref())?;
        request.edit.validate()?;
        let snapshot = control.run(self.read_nodes(&selection)).await?;
        let mut nodes = Vec::new();
        let mut jobs = Vec::new();
        for node in selection.among(&snapshot)? {
            jobs.push((
                format!("Node {}", node.metadata().name()),
                self.condition_node(node, request),
            ));
        }
        let apply = async {
            if !request.dry_run {
                self.api.require(&[("patch", Path::of(Kind::Node).sub("status"))]).await?;
            }
            self.each("change", jobs, |object, change: Option<ConditionChange>, count| {
                if !request.dry_run && change.as_ref().is_some_and(|change| change.changed) {
                    control.report_change(object, count);
                }
                nodes.extend(change);
            })
            .await
        };
        control.run(apply).await?;
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(ConditionReport { dry_run: request.dry_run, nodes })
    }

    async fn condition_node(
        &self,
        node: &Node,
        request: &ConditionRequest,
    ) -> Result<Option<ConditionChange>> {
        let mut result: Option<ConditionChange> = None;
        let decide = |node: &Value| {
            let (change, write) = request.edit.on(node, SystemTime::now().into())?;
            if change.changed || result.is_none() {
                result = Some(change);
            }
            Ok(if request.dry_run { None } else { write })
        };
        let path = Path::object(Kind::Node, node.metadata()).sub("status");
        self.api.edit(&path, None, request.retries.unwrap_or(CONFLICT_RETRIES), decide).await?;
        Ok(result)
    }

    /// Reads kubelets' running configuration, through the API server's proxy.
    ///
    /// ```no_run
    /// # async fn example(cluster: poolwright_client::Cluster) -> poolwright_client::Result<()> {
    /// use poolwright_client::nodes::KubeletRequest;
    /// let report = cluster.kubelet_configs(&KubeletRequest::default().pools(["spot"])).await?;
    /// println!("{} settings differ", report.differences.len());
    /// # Ok(()) }
    /// ```
    pub async fn kubelet_configs(&self, request: &KubeletRequest) -> Result<KubeletReport> {
        let selection =
            NodeSelection::new(&request.nodes, &request.pools, request.selector.as_deref())?;
        let snapshot = self.read_nodes(&selection).await?;
        let mut jobs = Vec::new();
        for node in selection.among(&snapshot)? {
            let name = node.metadata().name();
            jobs.push((name.to_owned(), async move { Ok(self.kubelet_config(name).await) }));
        }
        let mut nodes = BTreeMap::new();
        let mut failures = BTreeMap::new();
        self.each("read", jobs, |name, outcome, _| match outcome {
            Ok(config) => {
                nodes.insert(name, config);
            }
            Err(error) => {
                failures.insert(name, error);
            }
        })
        .await?;
        if nodes.is_empty()
            && let Some((_, error)) = failures.pop_first()
        {
            return Err(error);
        }
        let settings = nodes.iter().map(|(name, config)| (name, config.settings.clone()));
        let comparison = CompareKubeletsRequest::new(settings);
        let finding = |(name, error): (String, Error)| {
            Finding::error(codes::NOT_DONE, error.message()).on(format!("Node {name}"))
        };
        let findings = failures.into_iter().map(finding).collect();
        Ok(KubeletReport {
            differences: kubelet::compare_kubelets(&comparison)?.differences,
            nodes,
            findings,
        })
    }

    async fn kubelet_config(&self, node: &str) -> Result<KubeletConfig> {
        let path = Path::of(Kind::Node).named(node).sub("proxy/configz");
        let reply: Value = self.api.impatient().send(Call::get(&path)).await?;
        let request = ParseKubeletConfigRequest::new(reply.to_string());
        kubelet::parse_kubelet_config(&request).map_err(|error| {
            Error::new(ErrorKind::Cluster, error.code(), format!("node {node}: {error}"))
                .with_source(error)
        })
    }

    /// Named nodes are read one by one: a list of thousands would be waste.
    async fn read_nodes(&self, selection: &NodeSelection<'_>) -> Result<Snapshot> {
        if selection.names().is_empty() {
            return self.snapshot(Scope::Nodes).await;
        }
        let mut jobs = Vec::new();
        for name in selection.names() {
            jobs.push((format!("Node {name}"), async move {
                Ok(self.api.get::<Value>(&Path::of(Kind::Node).named(name)).await?)
            }));
        }
        let mut found = Vec::new();
        self.each("read", jobs, |_, node, _| found.extend(node)).await?;
        let mut builder = SnapshotBuilder::default();
        builder.mark_complete(Kind::Node);
        for node in found {
            builder.read(node.to_string().as_bytes())?;
        }
        builder.finish(&self.options)
    }
}
