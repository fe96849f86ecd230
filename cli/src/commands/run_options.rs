//! The flags that `migrate`, `drain` and `rollback` share.

use poolwright_core::migration::{MaxUnavailable, RunPolicy};

#[derive(clap::Args)]
pub struct RunOptions {
    /// Go ahead without asking
    #[arg(short, long)]
    pub yes: bool,
    #[command(flatten)]
    pub policy: PolicyArgs,
    /// Show the plan, and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

// Those that a saved plan holds.
#[derive(clap::Args)]
pub struct PolicyArgs {
    /// One deadline for the whole run; 0 for none [default: 30m]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<String>,
    /// How long the first replacement must stay Ready [default: 30s, or a tenth of --timeout if less]
    #[arg(long, value_name = "DURATION")]
    pub soak: Option<String>,
    /// The most pods without a Ready replacement at once, as a number or a percentage [default: 25%]
    #[arg(long, value_name = "N|P%")]
    pub max_unavailable: Option<MaxUnavailable>,
    /// How long to wait for new nodes; 0 for no limit [default: 10m]
    #[arg(long, value_name = "DURATION")]
    pub capacity_timeout: Option<String>,
    /// How long each replacement has to become Ready; 0 for no limit [default: 5m]
    #[arg(long, value_name = "DURATION")]
    pub ready_timeout: Option<String>,
    /// Do not bring the new nodes up with placeholder pods first
    #[arg(long)]
    pub no_reserve: bool,
    /// End when the pods have left, without waiting for the last replacements to be Ready
    #[arg(long)]
    pub no_wait: bool,
    /// Accept one harm, for one workload or for all; an error's help gives the exact waiver
    #[arg(long, value_name = "CODE[=NAMESPACE/NAME]", value_delimiter = ',')]
    pub allow: Vec<String>,
    /// Evict bare pods, pods that ask not to be, last Ready replicas and running Jobs, and
    /// accept a name that is nearly another's
    #[arg(long)]
    pub force: bool,
    /// Evict pods whose emptyDir data is lost with them
    #[arg(long)]
    pub delete_emptydir_data: bool,
    /// Let only the emptyDir volumes with these names lose their data
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub delete_emptydir_volume: Vec<String>,
    /// Leave the pods of these namespaces where they are
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub exclude_namespace: Vec<String>,
    /// Leave the pods that cannot move, and move the rest
    #[arg(long)]
    pub skip_blocked: bool,
    /// Refuse a single-replica Deployment that cannot be surged; the others are surged in any case
    #[arg(long)]
    pub surge: bool,
    /// Evict a Deployment's only pod without starting its replacement first
    #[arg(long)]
    pub no_surge: bool,
    /// Refuse any workload that would be down while its only pod is replaced
    #[arg(long)]
    pub no_downtime: bool,
}

impl PolicyArgs {
    pub fn policy(&self) -> RunPolicy {
        let mut policy = RunPolicy::default()
            .allow(&self.allow)
            .force(self.force)
            .delete_emptydir_data(self.delete_emptydir_data)
            .delete_emptydir_volumes(&self.delete_emptydir_volume)
            .exclude_namespaces(&self.exclude_namespace)
            .skip_blocked(self.skip_blocked)
            .surge(self.surge)
            .no_surge(self.no_surge)
            .no_downtime(self.no_downtime)
            .no_reserve(self.no_reserve)
            .no_wait(self.no_wait);
        policy.timeout.clone_from(&self.timeout);
        policy.soak.clone_from(&self.soak);
        policy.capacity_timeout.clone_from(&self.capacity_timeout);
        policy.ready_timeout.clone_from(&self.ready_timeout);
        policy.max_unavailable = self.max_unavailable;
        policy
    }
}

impl RunOptions {
    /// Without `--yes`, it is a dry run at first.
    pub fn policy(&self) -> RunPolicy {
        self.policy.policy().dry_run(self.dry_run || !self.yes)
    }

    /// Keeps a script that passes both `--yes` and `-f` from seeming to have done the work.
    pub fn warn_of_file_input(&self) {
        if self.yes && !self.dry_run {
            tracing::warn!("nothing is applied: with -f, this only plans, even with --yes");
        }
    }
}
