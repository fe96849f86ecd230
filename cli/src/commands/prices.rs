//! `poolwright prices`.

use std::path::{Path, PathBuf};

use poolwright_client::{
    cost::{FetchPricesRequest, fetch_prices},
    files,
};
use poolwright_core::{
    Result,
    cost::{PriceList, Provider},
    steps::Catalog,
    text::counted,
};

use crate::{
    choice::choice,
    context::Context,
    output::{self, Page},
    progress::Display,
    status::Status,
};

const GOOGLE_FILE: &str = "gcp-prices.csv";

#[derive(clap::Subcommand)]
pub enum Action {
    /// Make a file for --prices from Google's or Azure's price list, or from saved output of the aws command given with -f
    Update(UpdateArgs),
}

#[derive(clap::Args)]
pub struct UpdateArgs {
    /// The file to write: YAML if its name ends so, and else CSV; - is stdout. The default has the provider's name in place of gcp, or none with -f
    #[arg(default_value = GOOGLE_FILE)]
    file: PathBuf,
    /// The cloud whose prices to fetch [default: gcp]
    #[arg(long, value_parser = choice::<Provider>(&["gcp", "aws", "azure"]))]
    provider: Option<Provider>,
    /// The Azure regions to fetch
    #[arg(long, value_delimiter = ',')]
    region: Vec<String>,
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

pub async fn run(Action::Update(mut args): Action, context: &Context) -> Result<Status> {
    if args.file == Path::new(GOOGLE_FILE) {
        match args.provider {
            Some(provider) => args.file = format!("{provider}-prices.csv").into(),
            None if context.files().is_empty() => {}
            None => args.file = "prices.csv".into(),
        }
    }
    context.refuse_csv()?;
    let is_yaml = args.file.extension().is_some_and(|end| end == "yaml" || end == "yml");
    let mut request = FetchPricesRequest::default().yaml(is_yaml).regions(args.region);
    request.provider = args.provider;
    request.api_key = args.api_key;
    request.token = args.token;
    request.quota_project = args.quota_project;
    request.endpoint = args.endpoint;

    let list = match context.files() {
        [] => fetch_prices(&request, &Display::new(context).control).await?,
        saved => read_saved(saved, is_yaml)?,
    };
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
        let date = list.date.as_ref().map(|date| format!(" of {date}")).unwrap_or_default();
        page.line(format!(
            "{verb} {}{date} to {}. Use it with --prices.",
            counted(list.rates, "rate"),
            args.file.display()
        ));
    })?;
    Ok(Status::Done)
}

fn read_saved(paths: &[PathBuf], as_yaml: bool) -> Result<PriceList> {
    let mut catalog = Catalog::default();
    for path in paths {
        catalog
            .read(&files::read(path)?)
            .map_err(|error| error.in_file(files::display_name(path)))?;
    }
    catalog.finish(as_yaml)
}
