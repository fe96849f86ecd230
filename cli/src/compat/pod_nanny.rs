//! The command line of addon-resizer 1.8 and 2.

use poolwright_core::{
    Result,
    controllers::{ControllersConfig, LeaderElectionConfig},
    resizer::Estimator,
};

use crate::{
    commands::resize::{SizingArgs, Strictness, keep_resizing},
    context::Context,
    status::Status,
};

/// How the flags that only 1.8 has begin. Their names tell, even where they are set to defaults.
const ONLY_IN_1_8: &[&str] = &[
    "threshold",
    "minClusterSize",
    "min-cluster-size",
    "scaling-mode",
    "config-dir",
    "nanny-config-map-name",
    "use-metrics",
    "run-on-control-plane",
    "healthcheck-address",
    "expose-metrics",
    "address",
    "leader-election-",
];

/// Sizes a container by its cluster. With a flag that only addon-resizer 1.8 has, the estimator is
/// linear by default; otherwise it is 2.x's range estimator.
#[derive(clap::Parser)]
#[command(name = "pod_nanny")]
struct Flags {
    /// The Deployment
    #[arg(long)]
    deployment: String,
    /// Its namespace
    #[arg(long, env = "MY_POD_NAMESPACE")]
    namespace: Option<String>,
    /// Its container
    #[arg(long, default_value = "pod-nanny")]
    container: String,
    /// Not needed: the amounts are read from the Deployment, never from a pod that may be stale
    #[arg(long)]
    pod: Option<String>,
    #[command(flatten)]
    sizing: SizingArgs,
    /// The kubeconfig; empty for the pod's own account
    #[arg(long)]
    kubeconfig: Option<String>,
    /// Not needed: the ConfigMap and the election work without it
    #[arg(long)]
    run_on_control_plane: bool,
    /// Where to serve /health-check [default in a pod, for 1.8: :8080]
    #[arg(long)]
    healthcheck_address: Option<String>,
    /// Serve /metrics at --address
    #[arg(long)]
    expose_metrics: bool,
    /// Where to serve /metrics
    #[arg(long, default_value = ":8945")]
    address: String,
    /// Act only while holding the Lease addon-resizer
    #[arg(long)]
    leader_election_enable: bool,
    /// How soon another replica takes over [default: 15s]
    #[arg(long)]
    leader_election_lease_duration: Option<String>,
    /// How long a leader that cannot renew keeps acting [default: 10s]
    #[arg(long)]
    leader_election_renew_deadline: Option<String>,
    /// The time between attempts [default: 2s]
    #[arg(long)]
    leader_election_retry_period: Option<String>,
}

pub async fn run(arguments: &[String], context: &Context) -> Result<Status> {
    let mut flags: Flags = super::go_flags::parse(arguments);
    let has_offset =
        flags.sizing.acceptance_offset.or(flags.sizing.recommendation_offset).is_some();
    let mut names = arguments.iter().filter_map(|word| word.strip_prefix('-'));
    let is_of_1_8 =
        |name: &str| ONLY_IN_1_8.iter().any(|it| name.trim_start_matches('-').starts_with(it));
    let is_1_8 = names.any(is_of_1_8)
        || flags.sizing.estimator.is_some_and(|estimator| estimator != Estimator::Range);
    if is_1_8 && !has_offset {
        flags.sizing.estimator.get_or_insert(Estimator::Linear);
    }
    let mut request = flags.sizing.request(Strictness::AddonResizer)?;
    request.deployment = flags.deployment;
    request.container = flags.container;
    request.namespace = flags.namespace.filter(|namespace| !namespace.is_empty());
    request.validate()?;

    let mut config = ControllersConfig::default();
    let default_address = if is_1_8 { super::default_address() } else { None };
    config.listen = flags.healthcheck_address.or(default_address).filter(|it| !it.is_empty());
    config.metrics_listen = flags.expose_metrics.then_some(flags.address);
    let mut election =
        LeaderElectionConfig::default().enabled(flags.leader_election_enable).name("addon-resizer");
    election.namespace.clone_from(&request.namespace);
    election.lease_duration = flags.leader_election_lease_duration;
    election.renew_deadline = flags.leader_election_renew_deadline;
    election.retry_period = flags.leader_election_retry_period;
    let config = config.leader_election(election);
    keep_resizing(request, config, &super::with_kubeconfig(context, flags.kubeconfig)).await
}
