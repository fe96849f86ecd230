//! Whether an autoscaler will read the ConfigMap, and whether an edit to it will last.

use crate::{
    Finding, Snapshot, codes,
    diagnostics::options::AUTOSCALER_NAMESPACE,
    snapshot::{Kind, Metadata},
};

/// Each tool, and the prefixes of the labels, annotations and field managers that it sets.
/// Those that deploy through Helm come before it.
const OWNERS: &[(&str, &[&str])] = &[
    ("Argo CD", &["argocd"]),
    (
        "Flux",
        &[
            "kustomize.toolkit.fluxcd.io/",
            "helm.toolkit.fluxcd.io/",
            "kustomize-controller",
            "helm-controller",
        ],
    ),
    ("Gardener", &["resources.gardener.cloud/", "gardener"]),
    ("kOps", &["addon.kops.k8s.io/", "kops"]),
    ("Helm", &["meta.helm.sh/", "helm"]),
    ("Terraform", &["terraform"]),
];

pub(super) fn findings(snapshot: &Snapshot) -> Vec<Finding> {
    let findings = [check_expander(snapshot), check_namespace(snapshot), check_owner(snapshot)];
    findings.into_iter().flatten().collect()
}

fn check_namespace(snapshot: &Snapshot) -> Option<Finding> {
    let was_refused = snapshot.taken_at.is_some() && !snapshot.has(Kind::Deployment);
    let is_known = snapshot.options.autoscaler_namespace.is_some()
        || snapshot.autoscaler.object.is_some()
        || snapshot.autoscaler.groups.is_some();
    (was_refused && !is_known).then(|| {
        let namespace = snapshot.autoscaler_namespace();
        let message = format!(
            "Deployments could not be listed, so it is only a guess that the autoscaler reads its priorities in {namespace}"
        );
        Finding::warning(codes::NAMESPACE_GUESSED, message)
            .with_help(format!("name its namespace with {AUTOSCALER_NAMESPACE}"))
    })
}

fn check_owner(snapshot: &Snapshot) -> Option<Finding> {
    let metadata = &snapshot.priority_config_map()?.metadata;
    let message =
        format!("{} owns the ConfigMap, and will put its own version back", owning_tool(metadata)?);
    let finding = Finding::warning(codes::MANAGED_CONFIG_MAP, message)
        .with_help("make changes in its source, or pause its sync meanwhile");
    Some(finding.on(metadata.describe(Kind::ConfigMap)))
}

/// The deployment tool that manages an object, and so may revert a change to it.
pub(crate) fn owning_tool(metadata: &Metadata) -> Option<&'static str> {
    let keys = metadata.labels.iter().chain(metadata.annotations.iter()).map(|(key, _)| key);
    let managers = metadata.managed_fields.iter().map(|field| field.manager.as_str());
    let named = metadata.labels.get("app.kubernetes.io/managed-by");
    let marks: Vec<_> = keys.chain(managers).chain(named).map(str::to_lowercase).collect();
    let is_marked = |start: &&str| marks.iter().any(|mark| mark.starts_with(start));
    OWNERS.iter().find(|(_, starts)| starts.iter().any(is_marked)).map(|(tool, _)| *tool)
}

fn check_expander(snapshot: &Snapshot) -> Option<Finding> {
    let Some(object) = &snapshot.autoscaler.object else {
        let message = "no cluster autoscaler is in sight, so the priorities may have no effect";
        let finding = Finding::warning(codes::NO_AUTOSCALER, message)
            .with_help("one that the provider runs reads them only with its priority expander on");
        // A manifest alone says nothing about the cluster.
        return (snapshot.has(Kind::Node) || snapshot.is_complete(Kind::Deployment))
            .then_some(finding);
    };
    let flag = snapshot.autoscaler.flag("expander");
    let finding = match flag.and_then(|list| list.split(',').position(|name| name == "priority")) {
        Some(0) => return None,
        Some(_) => Finding::info(
            codes::EXPANDER_NOT_FIRST,
            "priorities only break the ties that earlier expanders leave",
        )
        .with_help("put `priority` first in --expander"),
        None => {
            let has = flag.map_or("no --expander flag".into(), |list| format!("--expander={list}"));
            Finding::warning(
                codes::EXPANDER_NOT_PRIORITY,
                format!("the autoscaler has {has}, so it ignores the priorities"),
            )
            .with_help(format!("run it with --expander=priority,{}", flag.unwrap_or("least-waste")))
        }
    };
    Some(finding.on(object))
}
