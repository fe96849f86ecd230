//! `poolwright resize`.

use std::path::{Path, PathBuf};

use poolwright_client::{files, resizer::ResizeReport};
use poolwright_core::{
    Result,
    controllers::{ControllersConfig, LeaderElectionConfig},
    resizer::{
        EstimateRequest, Estimator, NannyConfigRequest, ResizePolicy, ResizeRequest, ResizeWait,
        ResourceEstimate, ScalingMode, apply_nanny_config, estimate_resources,
    },
};

use crate::{
    choice::choice,
    context::Context,
    output::{Page, Table, Tone, or_dash},
    status::Status,
};

#[derive(clap::Args)]
#[command(subcommand_negates_reqs = true)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// The Deployment
    #[arg(long, value_name = "NAME", required = true)]
    deployment: Option<String>,
    /// Its container
    #[arg(long, value_name = "NAME", required = true)]
    container: Option<String>,
    /// Its namespace [default: the context's]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    /// Keep going until stopped
    #[arg(short, long)]
    pub watch: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    sizing: SizingArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Work out the amounts for a cluster of some size, with no cluster
    Estimate {
        /// How many nodes, or containers, it has
        #[arg(long, value_name = "N", alias = "containers")]
        nodes: u32,
    },
}

/// The flags that `resize` shares with addon-resizer.
#[derive(clap::Args)]
pub struct SizingArgs {
    /// The base amount of CPU; without one, CPU is left alone
    #[arg(long, value_name = "QUANTITY", global = true)]
    cpu: Option<String>,
    /// The CPU to add for each node
    #[arg(long, value_name = "QUANTITY", global = true)]
    extra_cpu: Option<String>,
    /// The base amount of memory
    #[arg(long, value_name = "QUANTITY", global = true)]
    memory: Option<String>,
    /// The memory to add for each node
    #[arg(long, value_name = "QUANTITY", global = true)]
    extra_memory: Option<String>,
    /// The base amount of ephemeral-storage
    #[arg(long, value_name = "QUANTITY", global = true)]
    storage: Option<String>,
    /// The ephemeral-storage to add for each node
    #[arg(long, value_name = "QUANTITY", global = true)]
    extra_storage: Option<String>,
    /// The estimator [default: range, or linear with --threshold]
    #[arg(long, value_name = "NAME", value_parser = choice::<Estimator>(&["range", "linear", "exponential"]), global = true)]
    pub estimator: Option<Estimator>,
    /// For range: by how much the node count may be off before a resize [default: 20]
    #[arg(long, value_name = "PERCENT", allow_negative_numbers = true, global = true)]
    pub acceptance_offset: Option<i64>,
    /// For range: by how much the node count that a resize aims at is off [default: 10]
    #[arg(long, value_name = "PERCENT", allow_negative_numbers = true, global = true)]
    pub recommendation_offset: Option<i64>,
    /// For linear and exponential: by how much an amount may be off [default: 0]
    #[arg(long, value_name = "PERCENT", allow_negative_numbers = true, global = true)]
    threshold: Option<i64>,
    /// For exponential: the first step [default: 16]
    #[arg(
        long,
        alias = "minClusterSize",
        value_name = "N",
        allow_negative_numbers = true,
        global = true
    )]
    min_cluster_size: Option<i64>,
    /// What to count [default: node-proportional]
    #[arg(long, value_name = "MODE", value_parser = choice::<ScalingMode>(&["node-proportional", "container-proportional"]), global = true)]
    scaling_mode: Option<ScalingMode>,
    /// A folder whose NannyConfiguration overrides the amounts
    #[arg(long, value_name = "FOLDER", global = true)]
    config_dir: Option<PathBuf>,
    /// Set requests, and leave limits alone
    #[arg(long, global = true)]
    requests_only: bool,
    /// How long after the last change to put off growing
    #[arg(long, value_name = "DURATION")]
    scale_up_delay: Option<String>,
    /// How long after the last change to put off shrinking
    #[arg(long, value_name = "DURATION")]
    scale_down_delay: Option<String>,
    /// The time between passes, in milliseconds or with a unit [default: 10000]
    #[arg(long, value_name = "DURATION")]
    poll_period: Option<String>,
    /// Take the number of nodes from the API server's /metrics
    #[arg(long)]
    use_metrics: bool,
    /// A ConfigMap whose NannyConfiguration overrides the amounts, read at each pass
    #[arg(long, value_name = "NAME")]
    nanny_config_map_name: Option<String>,
}

/// How to treat flags that are incomplete.
#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    /// They are errors.
    Strict,
    /// As in addon-resizer, an extra with no base is dropped, and the configuration file need not
    /// exist.
    AddonResizer,
}

impl SizingArgs {
    /// A request that does not name its Deployment and container yet.
    pub fn request(self, strictness: Strictness) -> Result<ResizeRequest> {
        let is_lenient = strictness == Strictness::AddonResizer;
        let given = |text: Option<String>| text.filter(|text| !matches!(&**text, "" | "MISSING"));
        let mut policy = ResizePolicy::default()
            .scaling_mode(self.scaling_mode.unwrap_or_default())
            .requests_only(self.requests_only);
        policy.cpu = given(self.cpu);
        policy.extra_cpu = given(self.extra_cpu);
        policy.memory = given(self.memory);
        policy.extra_memory = given(self.extra_memory);
        policy.storage = given(self.storage);
        policy.extra_storage = given(self.extra_storage);
        policy.acceptance_offset = self.acceptance_offset;
        policy.recommendation_offset = self.recommendation_offset;
        policy.estimator = self.estimator;
        policy.threshold = self.threshold;
        policy.min_cluster_size = self.min_cluster_size;

        policy.scale_up_delay = self.scale_up_delay;
        policy.scale_down_delay = self.scale_down_delay;

        let mut request = ResizeRequest::default().use_metrics(self.use_metrics);
        request.nanny_config_map = given(self.nanny_config_map_name);
        request.poll_period = self
            .poll_period
            .map(|text| if text.parse::<u64>().is_ok() { text + "ms" } else { text });
        let folder =
            self.config_dir.filter(|folder| !["", "MISSING"].map(Path::new).contains(&&**folder));
        let file = folder.map(|folder| folder.join("NannyConfiguration"));

        request.policy = match file {
            Some(file) if file.exists() || !is_lenient => {
                let nanny = NannyConfigRequest::new(files::read_text(&file)?).policy(policy);
                let blame = |error: poolwright_core::Error| match error.position() {
                    Some(_) => error.in_file(files::display_name(&file)),
                    None => error,
                };
                apply_nanny_config(&nanny).map_err(blame)?
            }
            _ if is_lenient && request.nanny_config_map.is_none() => {
                // An empty configuration only drops the extras that have no base.
                apply_nanny_config(&NannyConfigRequest::new("").policy(policy))?
            }
            _ => policy,
        };
        Ok(request)
    }
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let mut request = args.sizing.request(Strictness::Strict)?;
    if let Some(Action::Estimate { nodes }) = args.action {
        let estimate = estimate_resources(&EstimateRequest::new(request.policy, nodes))?;
        context.print(&estimate, |page| render_estimate(page, &estimate))?;
        return Ok(Status::Done);
    }
    request.deployment = args.deployment.unwrap_or_default();
    request.container = args.container.unwrap_or_default();
    request.namespace = args.namespace;
    request.dry_run = args.dry_run;
    request.validate()?;
    if args.watch {
        let config = ControllersConfig::default().leader_election(LeaderElectionConfig::disabled());
        return keep_resizing(request, config, context).await;
    }
    let report = context.cluster().await?.resize(&request).await?;
    context.print(&report, |page| render(page, &report))?;
    Ok(Status::Done)
}

/// A wrong name is an error now, rather than a line in the log at every pass.
pub async fn keep_resizing(
    request: ResizeRequest,
    mut config: ControllersConfig,
    context: &Context,
) -> Result<Status> {
    context.cluster().await?.check_resize(&request).await?;
    config.resizers.push(request);
    super::run::run_controllers(&config, context).await
}

fn render_estimate(page: &mut Page, estimate: &ResourceEstimate) {
    let mut table = Table::new(&["RESOURCE", "ACCEPTABLE", "RECOMMENDED"]);
    for name in estimate.recommended.lower.keys() {
        let [acceptable, recommended] =
            [&estimate.acceptable, &estimate.recommended].map(|range| {
                format!("{} to {}", or_dash(range.lower.get(name)), or_dash(range.upper.get(name)))
            });
        table.row([name, &acceptable, &recommended]);
    }
    page.table(&table);
    page.findings(&estimate.findings);
}

fn render(page: &mut Page, report: &ResizeReport) {
    let ResizeReport { deployment, container, size, before, decision, .. } = report;
    page.line(format!("Deployment {deployment}, container {container}, has {before}. The cluster's size is {size}."));
    render_estimate(page, &decision.estimate);
    let outcome = match (&decision.write, decision.wait) {
        (Some(amounts), _) if report.dry_run => format!("Would resize to {amounts}."),
        (Some(amounts), _) => format!("Resized to {amounts}."),
        (None, Some(ResizeWait::NoNodes)) => "Not resized: the cluster has no nodes.".into(),
        (None, Some(_)) => {
            format!("Not resized: the delay has {}s to run.", decision.wait_ms.div_ceil(1000))
        }
        (None, None) => "That is acceptable; nothing was changed.".into(),
    };
    page.toned(Tone::Strong, outcome);
}
