//! `poolwright run`.

use std::path::{Path, PathBuf};

use poolwright_client::files;
use poolwright_core::{
    Result,
    controllers::{ControllersConfig, ParseConfigRequest, parse_controllers_config},
};

use crate::{context::Context, logging::Style, status::Status};

#[derive(clap::Args)]
pub struct Args {
    /// The controllers to run, in YAML
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
    /// Serve /healthz, /readyz and /metrics here, whatever the file says
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// How to write the log
    #[arg(long, value_name = "FORMAT", value_enum, default_value = "text")]
    pub log_format: Style,
    /// Log what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let mut config = read_config(&args.config, parse_controllers_config)?;
    config.listen = args.listen.or(config.listen);
    config.dry_run |= args.dry_run;
    run_controllers(&config, context).await
}

pub fn read_config(
    path: &Path,
    parse: fn(&ParseConfigRequest) -> Result<ControllersConfig>,
) -> Result<ControllersConfig> {
    let request = ParseConfigRequest::new(files::read_text(path)?);
    parse(&request).map_err(|error| error.in_file(files::display_name(path)))
}

/// Runs controllers until Ctrl-C or SIGTERM.
pub async fn run_controllers(config: &ControllersConfig, context: &Context) -> Result<Status> {
    config.validate()?;
    context.cluster().await?.run_controllers(config, &context.control()).await?;
    Ok(Status::Done)
}
