//! Each setting of a pool's description, with its flag and its place in Terraform's resource.

use crate::machine_types::Provider;

/// How a command line takes a setting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::optimize) enum Form {
    /// A value, or a list or map with commas between its entries.
    Joined,
    /// A list or map, each entry a word of its own.
    Words,
    /// A flag alone, if it is true.
    Switch,
    /// The same, and with `--no-` if it is false.
    SwitchOrNo,
    /// As `key=value`, with this key.
    Field(&'static str),
    Json,
}

#[derive(Debug)]
pub(in crate::optimize) struct Setting {
    /// Its keys in the description, with `/` between them.
    pub path: &'static str,
    pub flag: &'static str,
    pub form: Form,
    /// Its blocks and its attribute, with `.` between them.
    pub terraform: &'static str,
}

macro_rules! settings {
    ($($path:literal, $flag:literal, $form:expr, $terraform:literal;)*) => {{
        use Form::*;
        &[$(Setting { path: $path, flag: $flag, form: $form, terraform: $terraform }),*]
    }};
}

const GKE: &[Setting] = settings! {
    "version", "--node-version", Joined, "version";
    "config/serviceAccount", "--service-account", Joined, "node_config.service_account";
    "config/oauthScopes", "--scopes", Joined, "node_config.oauth_scopes";
    "config/workloadMetadataConfig/mode", "--workload-metadata", Joined, "node_config.workload_metadata_config.mode";
    "config/imageType", "--image-type", Joined, "node_config.image_type";
    "config/diskType", "--disk-type", Joined, "node_config.disk_type";
    "config/bootDiskKmsKey", "--boot-disk-kms-key", Joined, "node_config.boot_disk_kms_key";
    "config/tags", "--tags", Joined, "node_config.tags";
    "config/metadata", "--metadata", Joined, "node_config.metadata";
    "config/resourceLabels", "--labels", Joined, "node_config.resource_labels";
    "config/resourceManagerTags/tags", "--resource-manager-tags", Joined, "node_config.resource_manager_tags";
    "config/minCpuPlatform", "--min-cpu-platform", Joined, "node_config.min_cpu_platform";
    "config/shieldedInstanceConfig/enableSecureBoot", "--shielded-secure-boot", Switch, "node_config.shielded_instance_config.enable_secure_boot";
    "config/shieldedInstanceConfig/enableIntegrityMonitoring", "--shielded-integrity-monitoring", SwitchOrNo, "node_config.shielded_instance_config.enable_integrity_monitoring";
    "config/confidentialNodes/enabled", "--enable-confidential-nodes", Switch, "node_config.confidential_nodes.enabled";
    "config/gcfsConfig/enabled", "--enable-image-streaming", Switch, "node_config.gcfs_config.enabled";
    "config/gvnic/enabled", "--enable-gvnic", Switch, "node_config.gvnic.enabled";
    "config/sandboxConfig/type", "--sandbox", Field("type"), "node_config.sandbox_config.sandbox_type";
    "config/localSsdCount", "--local-ssd-count", Joined, "node_config.local_ssd_count";
    "config/ephemeralStorageLocalSsdConfig/localSsdCount", "--ephemeral-storage-local-ssd", Field("count"), "node_config.ephemeral_storage_local_ssd_config.local_ssd_count";
    "config/localNvmeSsdBlockConfig/localSsdCount", "--local-nvme-ssd-block", Field("count"), "node_config.local_nvme_ssd_block_config.local_ssd_count";
    "config/loggingConfig/variantConfig/variant", "--logging-variant", Joined, "node_config.logging_variant";
    "config/advancedMachineFeatures/enableNestedVirtualization", "--enable-nested-virtualization", Switch, "node_config.advanced_machine_features.enable_nested_virtualization";
    "config/advancedMachineFeatures/threadsPerCore", "--threads-per-core", Joined, "node_config.advanced_machine_features.threads_per_core";
    "networkConfig/enablePrivateNodes", "--enable-private-nodes", SwitchOrNo, "network_config.enable_private_nodes";
    "networkConfig/podRange", "--pod-ipv4-range", Joined, "network_config.pod_range";
    "placementPolicy/type", "--placement-type", Joined, "placement_policy.type";
    "management/autoRepair", "--enable-autorepair", SwitchOrNo, "management.auto_repair";
    "management/autoUpgrade", "--enable-autoupgrade", SwitchOrNo, "management.auto_upgrade";
    "upgradeSettings/maxSurge", "--max-surge-upgrade", Joined, "upgrade_settings.max_surge";
    "upgradeSettings/maxUnavailable", "--max-unavailable-upgrade", Joined, "upgrade_settings.max_unavailable";
    "autoscaling/locationPolicy", "--location-policy", Joined, "autoscaling.location_policy";
};

const EKS: &[Setting] = settings! {
    "nodeRole", "--node-role", Joined, "node_role_arn";
    "subnets", "--subnets", Words, "subnet_ids";
    "amiType", "--ami-type", Joined, "ami_type";
    "version", "--kubernetes-version", Joined, "version";
    "releaseVersion", "--release-version", Joined, "release_version";
    "launchTemplate", "--launch-template", Json, "launch_template";
    "remoteAccess", "--remote-access", Json, "remote_access";
    "updateConfig", "--update-config", Json, "update_config";
    "nodeRepairConfig", "--node-repair-config", Json, "node_repair_config";
    "tags", "--tags", Joined, "tags";
};

const AKS: &[Setting] = settings! {
    "orchestratorVersion", "--kubernetes-version", Joined, "orchestrator_version";
    "vnetSubnetId", "--vnet-subnet-id", Joined, "vnet_subnet_id";
    "podSubnetId", "--pod-subnet-id", Joined, "pod_subnet_id";
    "osSku", "--os-sku", Joined, "os_sku";
    "osDiskType", "--node-osdisk-type", Joined, "os_disk_type";
    "enableFips", "--enable-fips-image", Switch, "fips_enabled";
    "enableEncryptionAtHost", "--enable-encryption-at-host", Switch, "host_encryption_enabled";
    "enableUltraSsd", "--enable-ultra-ssd", Switch, "ultra_ssd_enabled";
    "enableNodePublicIp", "--enable-node-public-ip", Switch, "node_public_ip_enabled";
    "nodePublicIpPrefixId", "--node-public-ip-prefix-id", Joined, "node_public_ip_prefix_id";
    "networkProfile/applicationSecurityGroups", "--asg-ids", Words, "node_network_profile.application_security_group_ids";
    "proximityPlacementGroupId", "--ppg", Joined, "proximity_placement_group_id";
    "hostGroupId", "--host-group-id", Joined, "host_group_id";
    "capacityReservationGroupId", "--crg-id", Joined, "capacity_reservation_group_id";
    "scaleDownMode", "--scale-down-mode", Joined, "scale_down_mode";
    "scaleSetEvictionPolicy", "--eviction-policy", Joined, "eviction_policy";
    "spotMaxPrice", "--spot-max-price", Joined, "spot_max_price";
    "upgradeSettings/maxSurge", "--max-surge", Joined, "upgrade_settings.max_surge";
    "upgradeSettings/drainTimeoutInMinutes", "--drain-timeout", Joined, "upgrade_settings.drain_timeout_in_minutes";
    "upgradeSettings/nodeSoakDurationInMinutes", "--node-soak-duration", Joined, "upgrade_settings.node_soak_duration_in_minutes";
    "tags", "--tags", Words, "tags";
};

pub(super) fn of(provider: Provider) -> &'static [Setting] {
    match provider {
        Provider::Gcp => GKE,
        Provider::Aws => EKS,
        Provider::Azure => AKS,
    }
}

/// What tells only of a pool's state, or what every recipe writes in a way of its own.
#[rustfmt::skip]
pub(super) const ACCOUNTED_FOR: &[&str] = &[
    "name", "selfLink", "etag", "status", "statusMessage", "conditions", "instanceGroupUrls", "initialNodeCount",
    "locations", "podIpv4CidrSize", "maxPodsConstraint", "autoscaling", "updateInfo", "management/upgradeOptions",
    "config/machineType", "config/diskSizeGb", "config/bootDisk/diskType", "config/bootDisk/sizeGb", "config/labels",
    "config/taints", "config/spot", "config/preemptible", "config/effectiveCgroupMode",
    "networkConfig/podIpv4CidrBlock", "networkConfig/podIpv4RangeUtilization", "networkConfig/subnetwork",
    "nodegroupName", "nodegroupArn", "clusterName", "createdAt", "modifiedAt", "capacityType", "scalingConfig",
    "instanceTypes", "labels", "taints", "resources", "diskSize", "health",
    "id", "type", "typePropertiesType", "resourceGroup", "count", "vmSize", "osDiskSizeGb", "osType", "mode", "maxPods",
    "minCount", "maxCount", "enableAutoScaling", "availabilityZones", "scaleSetPriority", "nodeLabels", "nodeTaints",
    "powerState", "provisioningState", "nodeImageVersion", "currentOrchestratorVersion",
];

/// Settings with no flag here, and the value that a new pool gets unasked.
pub(super) const DEFAULTS: &[(&str, &str)] = &[
    ("upgradeSettings/strategy", "SURGE"),
    ("upgradeSettings/maxUnavailable", "0"),
    ("kubeletDiskType", "OS"),
    ("workloadRuntime", "OCIContainer"),
    ("securityProfile/sshAccess", "LocalUser"),
    ("config/reservationAffinity/consumeReservationType", "ANY_RESERVATION"),
    ("networkConfig/networkTierConfig/networkTier", "NETWORK_TIER_DEFAULT"),
];
