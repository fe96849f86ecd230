//! The flags that every command takes, and what they give it.

use std::{num::NonZeroUsize, path::PathBuf, sync::atomic::Ordering};

use clap::ArgAction;
use poolwright_client::{Cluster, ConnectOptions, Control, Scope};
use poolwright_core::{
    Error, Result, Snapshot, codes, snapshot::SnapshotOptions, text::shell_word,
};
use serde::Serialize;

use crate::{
    output::{self, Format, Page},
    signals::{HAS_CANCELLED, stop_signal},
};

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Global options")]
pub struct GlobalArgs {
    /// Read this file or folder in place of a cluster; repeatable, and - is stdin
    #[arg(short, long = "filename", value_name = "FILE", global = true)]
    pub files: Vec<PathBuf>,
    /// How to print the answer; csv is for cost, fleet and machines
    #[arg(short, long, value_name = "FORMAT", value_enum, default_value_t, global = true)]
    pub output: Format,
    /// The kubeconfig [default: $KUBECONFIG, ~/.kube/config, then the pod's own account]
    #[arg(long, value_name = "FILE", global = true)]
    pub kubeconfig: Option<String>,
    /// The kubeconfig context; repeatable for fleet
    #[arg(long, value_name = "NAME", global = true)]
    pub context: Vec<String>,
    /// The node label that names a pool; repeatable [default: detected]
    #[arg(long, value_name = "KEY", global = true)]
    pub pool_label: Vec<String>,
    /// Another label that marks a spot node; repeatable
    #[arg(long, value_name = "KEY[=VALUE]", global = true)]
    pub spot_label: Vec<String>,
    /// Where the autoscaler keeps its ConfigMaps [default: detected, or kube-system]
    #[arg(long, value_name = "NAME", global = true)]
    pub autoscaler_namespace: Option<String>,
    /// The autoscaler's version, such as 1.34 [default: from its image]
    #[arg(long, value_name = "VERSION", global = true)]
    pub autoscaler_version: Option<String>,
    /// How long to wait for one reply [default: 30s]
    #[arg(long, value_name = "DURATION", global = true)]
    pub request_timeout: Option<String>,
    /// How many writes may be in flight at once [default: 16]
    #[arg(long, value_name = "N", global = true)]
    pub concurrency: Option<NonZeroUsize>,
    /// Log more; twice logs retries too
    #[arg(short, long, action = ArgAction::Count, global = true)]
    pub verbose: u8,
}

/// Where a command reads from, and how it prints.
#[derive(Clone)]
pub struct Context {
    pub global: GlobalArgs,
}

impl Context {
    pub fn new(global: GlobalArgs) -> Self {
        Self { global }
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.global.files
    }

    pub fn format(&self) -> Format {
        self.global.output
    }

    pub fn verbosity(&self) -> u8 {
        self.global.verbose
    }

    /// `undo` or `rollback` of an operation, with the flags that lead it to the same cluster and pools.
    pub fn command(&self, verb: &str, id: &str) -> String {
        let context = &self.global.context.first().cloned();
        let GlobalArgs { kubeconfig, autoscaler_namespace: namespace, .. } = &self.global;
        let pool_label = &self.pool_labels().filter(|_| verb == "rollback");
        let flags = [
            ("kubeconfig", kubeconfig),
            ("context", context),
            ("autoscaler-namespace", namespace),
            ("pool-label", pool_label),
        ];
        let given = flags
            .into_iter()
            .filter_map(|(name, value)| Some(format!(" --{name}={}", shell_word(value.as_ref()?))));
        format!("poolwright {verb} {id}{}", String::from_iter(given))
    }

    /// The flags that lead kubectl to the same cluster, each after a space.
    pub fn connection_flags(&self) -> String {
        let flags = [
            ("kubeconfig", self.global.kubeconfig.as_ref()),
            ("context", self.global.context.first()),
        ];
        flags
            .into_iter()
            .filter_map(|(name, value)| Some(format!(" --{name}={}", shell_word(value?))))
            .collect()
    }

    fn pool_labels(&self) -> Option<String> {
        (!self.global.pool_label.is_empty()).then(|| self.global.pool_label.join(","))
    }

    pub fn connect_options(&self) -> ConnectOptions {
        let global = self.global.clone();
        let mut options = ConnectOptions::default();
        options.kubeconfig = global.kubeconfig;
        options.context = global.context.into_iter().next();
        options.pool_label = self.pool_labels();
        options.spot_labels = global.spot_label;
        options.autoscaler_namespace = global.autoscaler_namespace;
        options.autoscaler_version = global.autoscaler_version;
        options.request_timeout = global.request_timeout;
        options.concurrency = global.concurrency;
        options
    }

    pub fn snapshot_options(&self) -> SnapshotOptions {
        self.connect_options().snapshot_options()
    }

    /// The live cluster. With `-f` that is an error, because `-f` promises never to connect.
    pub async fn cluster(&self) -> Result<Cluster> {
        self.refuse_files()?;
        self.refuse_csv()?;
        self.connect().await
    }

    pub async fn connect(&self) -> Result<Cluster> {
        Cluster::connect(&self.connect_options()).await
    }

    /// The files given with `-f` or, with none, that much of the cluster. It is never freed:
    /// a large one would take a noticeable time to, just before the process ends.
    pub async fn snapshot(&self, scope: Scope) -> Result<&'static Snapshot> {
        let snapshot = match self.files() {
            [] => self.connect().await?.snapshot(scope).await?,
            files => poolwright_client::read_files(files, &self.snapshot_options())?,
        };
        Ok(Box::leak(Box::new(snapshot)))
    }

    /// A control that Ctrl-C, SIGTERM and SIGHUP cancel. From this call on they no longer kill the process.
    pub fn control(&self) -> Control {
        let control = Control::default().spelling(output::as_flag);
        let (signalled, cancelled) = (stop_signal(), control.clone());
        tokio::spawn(async move {
            signalled.await;
            HAS_CANCELLED.store(true, Ordering::SeqCst);
            cancelled.cancel();
        });
        control
    }

    /// Prints `answer` as JSON or YAML if asked to, and otherwise whatever `render` writes.
    pub fn print<T: Serialize>(&self, answer: &T, render: impl FnOnce(&mut Page)) -> Result<()> {
        self.refuse_csv()?;
        match self.format() {
            Format::Json => output::json(answer),
            Format::Yaml => output::yaml(answer),
            Format::Table | Format::Csv | Format::Markdown => {
                let mut page = Page::default();
                render(&mut page);
                page.print()
            }
        }
    }

    pub fn refuse_files(&self) -> Result<()> {
        if !self.files().is_empty() {
            return Err(Error::input(codes::NEEDS_CLUSTER, "this command does not work on a file")
                .with_help("leave out -f"));
        }
        Ok(())
    }

    pub fn refuse_csv(&self) -> Result<()> {
        if self.format() == Format::Csv {
            return Err(Error::input(codes::INVALID_ARGUMENT, "this command has no CSV output")
                .with_help("use -o table, json or yaml"));
        }
        Ok(())
    }
}
