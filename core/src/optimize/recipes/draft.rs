//! A new pool of GKE, EKS or AKS, with all that either form of recipe has to say of it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::place::Place;
use crate::{
    apimachinery::resources::EPHEMERAL_STORAGE,
    machine_types::{Provider, ZONE},
    optimize::{hardware::GKE_SSDS, pools::NewPool, scope::Scope, settings::Settings},
    snapshot::NodeTaint,
};

/// The start of the tags that tell the autoscaler what an empty EKS group's nodes would have.
const NODE_TEMPLATE: &str = "k8s.io/cluster-autoscaler/node-template";

pub(super) struct Draft<'d> {
    pub pool: &'d NewPool<'d>,
    pub place: Place,
    pub settings: Settings,
    /// On AKS they are numbers.
    pub zones: Vec<String>,
    pub disk_gib: Option<u32>,
    pub max_pods: u32,
}

impl<'d> Draft<'d> {
    pub fn new(scope: &Scope<'_>, pool: &'d NewPool<'d>) -> Self {
        let (machine, role, described) =
            (pool.offer.machine, &pool.solved.set.role, pool.description(scope));
        let mut settings = Settings::new(machine.provider, described, &role.labels);
        if let Some((label, count)) = pool.solved.hardware.local_ssds {
            GKE_SSDS
                .iter()
                .filter(|it| it.0 == label)
                .for_each(|(_, path)| settings.fill(path, count.into()));
        }
        // With these words left in, a command fails. Without the flags, it would reset them silently.
        let unknown: &[(_, Value)] = match machine.provider {
            _ if described.is_some() => &[],
            Provider::Gcp => &[
                ("config/serviceAccount", json!("SERVICE_ACCOUNT")),
                ("config/oauthScopes", json!(["SCOPES"])),
                ("config/tags", json!(["NETWORK_TAGS"])),
                ("networkConfig/podRange", json!("POD_RANGE")),
            ],
            Provider::Aws if pool.solved.hardware.has_own_pod_limit() => {
                &[("launchTemplate", json!({ "id": "LAUNCH_TEMPLATE_ID" }))]
            }
            Provider::Aws => &[],
            Provider::Azure => &[("vnetSubnetId", json!("SUBNET_ID"))],
        };
        unknown.iter().for_each(|(path, word)| settings.fill(path, word.clone()));
        settings.adapt_to(machine, role.spot);

        // AKS knows zones by their numbers. A node that is in none has a bare number, of its fault domain.
        let own = |zone: &&str| match machine.provider {
            Provider::Azure => Some(zone.rsplit_once('-')?.1.to_owned()),
            _ => Some((*zone).to_owned()),
        };
        let mut zones: BTreeSet<_> = pool.zones.iter().filter_map(own).collect();
        if machine.provider == Provider::Gcp || !pool.solved.is_zonal {
            zones.extend(described.iter().flat_map(|it| &it.zones).map(ToString::to_string));
        }
        let mut draft = Self {
            pool,
            place: Place::of(scope, machine.provider, pool.model),
            zones: Vec::from_iter(zones),
            // A launch template has the disk, and EKS refuses to be told twice.
            disk_gib: pool
                .solved
                .hardware
                .boot_disk_gib
                .filter(|_| settings.get("launchTemplate").is_none()),
            max_pods: pool.offer.config.max_pods.unwrap_or(machine.default_max_pods()),
            settings,
        };
        if machine.provider == Provider::Aws {
            draft.settings.fill("nodeRole", json!("ROLE_ARN"));
            draft.settings.set("subnets", draft.subnets(scope));
            draft.tag_for_scaling_from_zero();
        }
        draft
    }

    /// A description does not tell its subnets' zones, unless it has only one.
    fn subnets(&self, scope: &Scope<'_>) -> Vec<String> {
        let of = |pool: &String| {
            let subnets = scope.snapshot.described_pool(pool)?.setting("subnets")?.as_array()?;
            Some(Vec::from_iter(subnets.iter().filter_map(Value::as_str).map(String::from)))
        };
        let old_pools = self.pool.summary.replaces.iter();
        match self.pool.zones[..] {
            [zone] if self.pool.solved.is_zonal => {
                let there = old_pools.filter(|pool| {
                    scope.snapshot.nodes_in(pool).any(|node| node.zone() == Some(zone))
                });
                let word = || vec![format!("SUBNET_IN_{}", zone.to_uppercase().replace('-', "_"))];
                there.filter_map(of).find(|subnets| subnets.len() == 1).unwrap_or_else(word)
            }
            _ => match old_pools.map(of).collect::<Option<Vec<_>>>() {
                Some(subnets) => Vec::from_iter(BTreeSet::from_iter(subnets.concat())),
                None => vec!["SUBNETS".into()],
            },
        }
    }

    /// The autoscaler takes an empty group to have no ephemeral storage, and no label for its disks' zone.
    fn tag_for_scaling_from_zero(&mut self) {
        let (machine, config) = (self.pool.offer.machine, self.pool.offer.config);
        let storage =
            machine.allocatable(&machine.capacity(config), config).amount(EPHEMERAL_STORAGE);
        self.settings.add_tag(
            &format!("{NODE_TEMPLATE}/resources/{EPHEMERAL_STORAGE}"),
            &format!("{}Gi", storage.units() >> 30),
        );
        if let ([zone], true) = (&self.pool.zones[..], self.pool.solved.is_zonal) {
            for key in [ZONE, "topology.ebs.csi.aws.com/zone"] {
                self.settings.add_tag(&format!("{NODE_TEMPLATE}/label/{key}"), zone);
            }
        }
    }
}

/// A taint's effect as Google's and AWS's APIs spell it.
pub(super) fn effect_in_capitals(taint: &NodeTaint) -> &'static str {
    match taint.effect.as_str() {
        "NoExecute" => "NO_EXECUTE",
        "PreferNoSchedule" => "PREFER_NO_SCHEDULE",
        _ => "NO_SCHEDULE",
    }
}
