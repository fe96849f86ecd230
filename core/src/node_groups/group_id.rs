//! How each platform spells a group's id.

use super::GroupSource;
use crate::snapshot::{
    Node,
    platform::{CLUSTER_API_OWNER, Field, GroupIdForm, OPENSHIFT_MACHINE, Platform},
};

/// GKE cuts the cluster's and the pool's names so that together they fit this, leaving each about
/// half. (Inferred from real ids: Google does not document it.)
const GKE_STEM_LIMIT: usize = 32;
pub(super) const GKE_SHORTEST_CUT: usize = 14;

/// What a node tells about its group.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GroupId {
    pub text: String,
    /// `None` where it tells nothing, and only a listed id that names its pool can be its group.
    pub source: Option<GroupSource>,
}

impl GroupId {
    /// The id that the autoscaler most likely uses, where it lists none.
    pub fn likely(&self) -> Option<(String, GroupSource)> {
        // OpenShift has MachineSets and no MachineDeployments.
        Some(match machine_deployment_of(&self.text).filter(|id| !id.contains("/openshift-")) {
            Some(id) => (id, GroupSource::Guessed),
            None => (self.text.clone(), self.source?),
        })
    }

    /// The [keys](key_of) of the ids that are surely this group's.
    pub fn keys(&self) -> impl Iterator<Item = String> {
        [Some(self.text.clone()), machine_deployment_of(&self.text)]
            .into_iter()
            .flatten()
            .map(|id| key_of(&id))
    }

    /// Whether another id may stand for this group too, if it names the pool.
    pub fn may_go_by_pool(&self) -> bool {
        !(self.source == Some(GroupSource::Nodes) && self.text.contains("/projects/"))
    }
}

pub(super) fn of_node(node: &Node, pool: Option<&str>) -> Option<GroupId> {
    if node.is_karpenter() {
        return None;
    }
    let id = |source, text| Some(GroupId { text, source });
    let platform = node.platforms().next();
    if let Some((Platform { group_id: GroupIdForm::Carried(field), .. }, _)) = platform
        && let Some(text) = field.of(node)
    {
        return id(Some(GroupSource::Nodes), text.into());
    }
    if let Some(text) = spelt_out(node) {
        return id(Some(GroupSource::Nodes), text);
    }
    let Some((Platform { group_id: GroupIdForm::Pattern(pattern), .. }, own_pool)) = platform
    else {
        return id(None, pool?.into());
    };
    let cluster = node.label("alpha.eksctl.io/cluster-name").unwrap_or("<cluster>");
    id(
        Some(GroupSource::Guessed),
        pattern.replace("<cluster>", cluster).replace("{pool}", own_pool),
    )
}

fn spelt_out(node: &Node) -> Option<String> {
    let annotation = |key| node.metadata.annotations.get(key);
    if let Some(owner) = annotation(CLUSTER_API_OWNER) {
        let kind = annotation("cluster.x-k8s.io/owner-kind").unwrap_or("MachineSet");
        let namespace = annotation("cluster.x-k8s.io/cluster-namespace").unwrap_or("default");
        return Some(format!("{kind}/{namespace}/{owner}"));
    }
    if let Some((namespace, _)) =
        annotation(OPENSHIFT_MACHINE).and_then(|machine| machine.split_once('/'))
    {
        return Some(format!(
            "MachineSet/{namespace}/{}",
            Field::MachineSetOf(OPENSHIFT_MACHINE).of(node)?
        ));
    }
    let provider_id = node.spec.provider_id.as_str();
    if let Some(path) = provider_id.strip_prefix("gce://") {
        let [project, zone, instance] = path.split('/').collect::<Vec<_>>()[..] else {
            return None;
        };
        let (base, _) = instance.rsplit_once('-')?;
        let suffix = if without_gke_prefix(base).is_some() { "-grp" } else { "" };
        return Some(format!(
            "https://www.googleapis.com/compute/v1/projects/{project}/zones/{zone}/instanceGroups/{base}{suffix}"
        ));
    }
    let mut path = provider_id.strip_prefix("azure://")?.split('/');
    path.find(|part| part.eq_ignore_ascii_case("virtualMachineScaleSets"))?;
    path.next().map(String::from)
}

/// A MachineDeployment names each of its MachineSets by adding a suffix.
fn machine_deployment_of(machine_set: &str) -> Option<String> {
    let (owner, suffix) = machine_set.strip_prefix("MachineSet/")?.rsplit_once('-')?;
    (!suffix.contains('/')).then(|| format!("MachineDeployment/{owner}"))
}

/// The zone in a GCE id.
pub(super) fn zone_in(id: &str) -> Option<&str> {
    id.split_once("/zones/")?.1.split('/').next()
}

/// Autopilot's names start with `gk3`.
pub(crate) fn without_gke_prefix(name: &str) -> Option<&str> {
    name.strip_prefix("gke-").or_else(|| name.strip_prefix("gk3-"))
}

/// `CLUSTER-POOL`, out of `…/gke-CLUSTER-POOL-HASH-grp`.
fn gke_stem(id: &str) -> Option<&str> {
    let name = without_gke_prefix(id.rsplit('/').next()?)?.strip_suffix("-grp")?;
    Some(name.rsplit_once('-')?.0)
}

/// Each way to read a GKE id as a cluster and a pool.
fn gke_readings(id: &str) -> impl Iterator<Item = (&str, &str)> {
    let stem = gke_stem(id).unwrap_or_default();
    stem.match_indices('-').map(move |(at, _)| (&stem[..at], &stem[at + 1..]))
}

fn is_gke_spelling(id: &str, written: &str, name: &str) -> bool {
    let is_cut = gke_stem(id).is_some_and(|stem| stem.len() >= GKE_STEM_LIMIT);
    written == name || is_cut && written.len() >= GKE_SHORTEST_CUT && name.starts_with(written)
}

/// The cluster's name as the id of one of `pool`'s groups spells it.
pub(super) fn gke_cluster<'a>(id: &'a str, pool: &str) -> Option<&'a str> {
    let (cluster, _) = gke_readings(id).find(|(_, written)| is_gke_spelling(id, written, pool))?;
    Some(cluster).filter(|cluster| *cluster != "<cluster>")
}

/// The pool's name as `id` spells it, where that can be told without knowing the name.
pub(super) fn pool_in<'a>(id: &'a str, gke_clusters: &[String]) -> Option<&'a str> {
    if gke_stem(id).is_some() {
        let is_cluster = |written: &str| {
            let is = |known: &String| is_gke_spelling(id, written, known);
            gke_clusters.iter().any(is)
        };
        return gke_readings(id)
            .filter(|(cluster, _)| is_cluster(cluster))
            .last()
            .map(|(_, pool)| pool);
    }
    if let Some((_, rest)) = id.strip_prefix("eksctl-").and_then(|id| id.split_once("-nodegroup-"))
    {
        return Some(rest.rsplit_once("-NodeGroup-")?.0);
    }
    if let Some(rest) = id.strip_prefix("eks-") {
        // What follows the name is a UUID, of five parts.
        return rest.rsplitn(6, '-').nth(5);
    }
    if let Some(rest) = id.strip_prefix("aks-").and_then(|id| id.strip_suffix("-vmss")) {
        return Some(rest.rsplit_once('-')?.0);
    }
    match id.split('/').collect::<Vec<_>>()[..] {
        [kind, _, name] if kind.starts_with("Machine") => Some(name),
        [pool, _sku] => Some(pool),
        _ => None,
    }
}

/// Whether `id` is spelt as a group of `pool` would be.
pub(super) fn names(id: &str, pool: &str, gke_clusters: &[String]) -> bool {
    match pool_in(id, gke_clusters) {
        Some(written) => is_gke_spelling(id, written, pool),
        None if gke_stem(id).is_some() => gke_cluster(id, pool).is_some(),
        None => {
            let name = id.rsplit('/').next().unwrap_or(id);
            // kOps adds the cluster's domain name.
            name.strip_prefix(pool).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        }
    }
}

/// What two spellings of one id have in common. The part of a GCE id before `/projects` is configurable.
pub(super) fn key_of(id: &str) -> String {
    id.split_once("/projects/").map_or(id, |(_, tail)| tail).to_ascii_lowercase()
}

/// Whether an id of no known shape holds the pool's name as whole words.
pub(crate) fn holds_name(id: &str, pool: &str) -> bool {
    let name = id.rsplit('/').next().unwrap_or(id);
    let is_word = |c: char| c.is_alphanumeric();
    gke_stem(id).is_none()
        && name.match_indices(pool).any(|(at, _)| {
            !name[..at].ends_with(is_word) && !name[at + pool.len()..].starts_with(is_word)
        })
}
