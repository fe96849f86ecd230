//! k8s-nodepool-cordon's command line.

use poolwright_core::{Error, Result, codes, migration::CordonRequest};

use crate::{
    commands::{cordon, undo},
    context::Context,
    progress::Display,
    status::Status,
};

/// Edits the autoscaler's priorities and cordons pools, with the flags of k8s-nodepool-cordon.
#[derive(clap::Parser)]
#[command(name = "k8s-nodepool-cordon")]
struct Flags {
    /// The kubeconfig; empty for the pod's own account [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long)]
    kubeconfig: Option<String>,
    /// The pools to cordon, with commas between
    #[arg(long, default_value = "")]
    cordon_np: String,
    /// The pools to prefer, with commas between
    #[arg(long, default_value = "")]
    prioritize_np: String,
    /// The node label that names a pool
    #[arg(long, default_value = "cloud.google.com/gke-nodepool")]
    nodepool_label: String,
    /// The priority to give the preferred pools
    #[arg(long, default_value_t = 100, allow_negative_numbers = true)]
    priority_value: i64,
    /// The namespace of the priority ConfigMap
    #[arg(long, default_value = "kube-system")]
    priority_cm_ns: String,
    /// Take back a run with the same flags, by either program
    #[arg(long)]
    undo: bool,
    /// Show the plan, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(arguments: &[String], context: &Context) -> Result<Status> {
    let flags: Flags = super::go_flags::parse(arguments);
    let mut context = super::with_kubeconfig(context, flags.kubeconfig);
    context.global.pool_label = vec![flags.nodepool_label];
    context.global.autoscaler_namespace = Some(flags.priority_cm_ns);

    let list = |text: &str| {
        text.split(',').map(str::trim).filter(|it| !it.is_empty()).map(String::from).collect()
    };
    let mut request = CordonRequest::default();
    request.pools = list(&flags.cordon_np);
    request.prioritize = list(&flags.prioritize_np);
    request.priority = Some(flags.priority_value);
    // That program accepts any name to prefer, and has nothing like `--force`.
    request.force = true;
    request.dry_run = flags.dry_run;
    if request.pools.is_empty() && request.prioritize.is_empty() {
        return Err(Error::input(codes::INVALID_ARGUMENT, "no pool is named")
            .with_help("give -cordon-np, -prioritize-np or both"));
    }
    if !flags.undo {
        return cordon::cordon(&request, &context).await;
    }
    let undone =
        context.cluster().await?.undo_cordon(&request, &Display::new(&context).control).await?;
    undo::print(&undone, &context)
}
