//! `poolwright prices`.

use std::path::{Path, PathBuf};

use poolwright_client::{
    cost::{FetchPricesRequest, fetch_prices},
    files,
};
use poolwright_core::{Result, text::counted};

use crate::{
    context::Context,
    output::{self, Page},
    progress::Display,
    status::Status,
};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Read Google's Cloud Billing Catalog into a file for --prices
    Update(UpdateArgs),
}

#[derive(clap::Args)]
pub struct UpdateArgs {
    /// The file to write: YAML if its name ends so, and else CSV; - is stdout
    #[arg(default_value = "gcp-prices.csv")]
    file: PathBuf,
    /// An API key of a project that has the Cloud Billing API enabled
    #[arg(long, value_name = "KEY", env = "GOOGLE_API_KEY", hide_env_values = true)]
    api_key: Option<String>,
    /// An OAuth access token, in place of a key
    #[arg(long, env = "GOOGLE_OAUTH_ACCESS_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// The project to count the requests against, which a user's token may need
    #[arg(long, value_name = "PROJECT")]
    quota_project: Option<String>,
    /// Another address for the API
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// Fetch the prices, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(Action::Update(args): Action, context: &Context) -> Result<Status> {
    context.refuse_files()?;
    context.refuse_csv()?;
    let is_yaml = args.file.extension().is_some_and(|end| end == "yaml" || end == "yml");
    let mut request = FetchPricesRequest::default().yaml(is_yaml);
    request.api_key = args.api_key;
    request.token = args.token;
    request.quota_project = args.quota_project;
    request.endpoint = args.endpoint;

    let list = fetch_prices(&request, &Display::new(context).control).await?;
    if args.file == Path::new("-") {
        let mut notes = Page::default();
        notes.findings(&list.findings);
        notes.eprint();
        return output::write(|out| out.write_all(list.text.as_bytes())).map(|()| Status::Done);
    }
    if !args.dry_run {
        files::replace(&args.file, list.text.as_bytes())?;
    }
    context.print(&list, |page| {
        page.findings(&list.findings);
        let verb = if args.dry_run { "Would write" } else { "Wrote" };
        let date = output::or_dash(list.date.as_ref());
        page.line(format!(
            "{verb} {} of {date} to {}. Use it with --prices.",
            counted(list.rates, "rate"),
            args.file.display()
        ));
    })?;
    Ok(Status::Done)
}
