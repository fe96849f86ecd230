//! The flags that `migrate`, `drain` and `rollback` share.

use poolwright_core::migration::MaxUnavailable;

#[derive(clap::Args)]
pub struct RunOptions {
    /// Go ahead without asking
    #[arg(short, long)]
    pub yes: bool,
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
    /// Evict bare pods, pods that ask not to be, last Ready replicas and Jobs' last tries, and
    /// accept a new pool with nearly another's name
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
    /// Start a single-replica Deployment's replacement before its old pod goes
    #[arg(long)]
    pub surge: bool,
    /// Show the plan, and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl RunOptions {
    /// Keeps a script that passes both `--yes` and `-f` from seeming to have done the work.
    pub fn warn_of_file_input(&self) {
        if self.yes && !self.dry_run {
            tracing::warn!("nothing is applied: with -f, this only plans, even with --yes");
        }
    }
}

/// Copies the options into a request of any of those commands. Without `--yes`, it is a dry run at first.
macro_rules! apply_options {
    ($request:expr, $options:expr) => {{
        let options = $options;
        let mut request = $request
            .force(options.force)
            .delete_emptydir_data(options.delete_emptydir_data)
            .delete_emptydir_volumes(&options.delete_emptydir_volume)
            .exclude_namespaces(&options.exclude_namespace)
            .skip_blocked(options.skip_blocked)
            .surge(options.surge)
            .no_reserve(options.no_reserve)
            .no_wait(options.no_wait)
            .dry_run(options.dry_run || !options.yes);
        request.timeout.clone_from(&options.timeout);
        request.soak.clone_from(&options.soak);
        request.capacity_timeout.clone_from(&options.capacity_timeout);
        request.ready_timeout.clone_from(&options.ready_timeout);
        request.max_unavailable = options.max_unavailable;
        request
    }};
}
pub(super) use apply_options;
