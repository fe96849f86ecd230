//! The flags that say where the containers' usage is recorded.

use std::{env, path::PathBuf};

use poolwright_client::{Prometheus, PrometheusOptions, Scope, files};
use poolwright_core::{Result, Snapshot, text::shell_word};

use crate::context::Context;

const TOKEN: &str = "POOLWRIGHT_PROMETHEUS_TOKEN";
const PASSWORD: &str = "POOLWRIGHT_PROMETHEUS_PASSWORD";

#[derive(clap::Args)]
#[command(next_help_heading = "Usage from Prometheus")]
pub struct UsageArgs {
    /// Read the containers' usage from this URL, or from a Service through the API server
    #[arg(long, value_name = "URL|NAMESPACE/SERVICE:PORT")]
    prometheus: Option<String>,
    /// How far back to read [default: 14d]
    #[arg(long, value_name = "DURATION", requires = "prometheus")]
    history: Option<String>,
    /// Read only the series with this label, such as cluster="prod"; repeatable
    #[arg(long, value_name = "MATCHER", requires = "prometheus")]
    prometheus_matcher: Vec<String>,
    /// Send the bearer token in this file [default: the one in $POOLWRIGHT_PROMETHEUS_TOKEN]
    #[arg(long, value_name = "FILE", requires = "prometheus")]
    prometheus_token_file: Option<PathBuf>,
    /// Log in as this user, with the password in $POOLWRIGHT_PROMETHEUS_PASSWORD
    #[arg(long, value_name = "NAME", requires = "prometheus")]
    prometheus_user: Option<String>,
    /// Trust this certificate authority
    #[arg(long, value_name = "FILE", requires = "prometheus")]
    prometheus_ca: Option<String>,
    /// Send this header too, such as 'X-Scope-OrgID: team-a'; repeatable
    #[arg(long, value_name = "NAME: VALUE", requires = "prometheus")]
    prometheus_header: Vec<String>,
}

impl UsageArgs {
    /// The files or that much of the cluster or, with a server to ask, all of it with its usage.
    pub async fn snapshot(&self, context: &Context, scope: Scope) -> Result<&'static Snapshot> {
        let Some(options) = self.options()? else { return context.snapshot(scope).await };
        let cluster =
            if context.files().is_empty() { Some(context.connect().await?) } else { None };
        let prometheus = Prometheus::new(&options, cluster.as_ref())?;
        let mut snapshot = match cluster {
            Some(cluster) => cluster.snapshot(Scope::EverythingWithUsage).await?,
            None => poolwright_client::read_files(context.files(), &context.snapshot_options())?,
        };
        prometheus.add_usage(&mut snapshot).await?;
        Ok(Box::leak(Box::new(snapshot)))
    }

    fn options(&self) -> Result<Option<PrometheusOptions>> {
        let Some(address) = &self.prometheus else { return Ok(None) };
        let mut options = PrometheusOptions::new(address)
            .matchers(&self.prometheus_matcher)
            .headers(&self.prometheus_header);
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        // A variable that is set for another server must not get in the way of this one.
        let has_user = self.prometheus_user.is_some() || address.contains('@');
        let in_file = self.prometheus_token_file.as_deref().map(files::read_text).transpose()?;
        options.token =
            in_file.or(variable(TOKEN).filter(|_| !has_user && address.contains("://")));
        options.password = variable(PASSWORD).filter(|_| has_user);
        options.username.clone_from(&self.prometheus_user);
        options.certificate_authority.clone_from(&self.prometheus_ca);
        options.history.clone_from(&self.history);
        Ok(Some(options))
    }

    /// These flags for a command that is printed, with a word in capitals in place of each secret.
    pub fn flags(&self) -> String {
        let address = self.prometheus.as_ref().map(|address| {
            match address.split_once("://").zip(address.rsplit_once('@')) {
                Some(((scheme, _), (_, host))) => format!("{scheme}://USER:PASSWORD@{host}"),
                None => address.clone(),
            }
        });
        let header =
            |line: &String| format!("{}: VALUE", line.split(':').next().unwrap_or_default());
        let flags = [
            ("prometheus", Vec::from_iter(address)),
            ("history", Vec::from_iter(self.history.clone())),
            ("prometheus-matcher", self.prometheus_matcher.clone()),
            (
                "prometheus-token-file",
                Vec::from_iter(self.prometheus_token_file.as_deref().map(files::display_name)),
            ),
            ("prometheus-user", Vec::from_iter(self.prometheus_user.clone())),
            ("prometheus-ca", Vec::from_iter(self.prometheus_ca.clone())),
            ("prometheus-header", self.prometheus_header.iter().map(header).collect()),
        ];
        let words = flags.iter().flat_map(|(name, values)| {
            values.iter().map(move |value| format!("--{name}={}", shell_word(value)))
        });
        Vec::from_iter(words).join(" ")
    }
}
