//! A plan that can be stored, reviewed and applied later. `docs/reference/formats.md` describes it.

use std::time::SystemTime;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    approval::Approval, drain::DrainRequest, markdown, plan::Migration, proposal::ProposalRequest,
    rebalance::RebalanceRequest, request::MigrationRequest, spec::RunSpec,
};
use crate::{
    Error, ErrorKind, Result, Snapshot, codes,
    parsing::json::{json_error_cause, without_rust_types},
    snapshot::SnapshotOptions,
};

const FORMAT: u32 = 1;

/// A migration, a drain or a proposal, with what its reviewer agrees to. Applying it plans again, and refuses
/// if that would do more harm. The client's `propose_migration` and `propose_drain` make one.
///
/// ```
/// use poolwright_core::{codes, migration::Plan};
/// let newer = r#"{"format": 2}"#.parse::<Plan>();
/// assert_eq!(newer.unwrap_err().code(), codes::INVALID_PLAN);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Plan {
    /// The version of this format, which is 1.
    pub format: u32,
    /// What is to run: one key, `migrate`, `drain`, `proposal` or `rebalance`, that holds the request.
    pub request: Value,
    /// The label that named the pools, if one was given.
    pub pool_label: Option<String>,
    /// The autoscaler's namespace, if one was given.
    pub autoscaler_namespace: Option<String>,
    /// The autoscaler's version, if one was given.
    pub autoscaler_version: Option<String>,
    /// The harm that it may do.
    pub approval: Approval,
    /// What it comes to, in a few sentences.
    pub summary: Vec<String>,
    /// The whole plan, for a pull request.
    pub markdown: String,
}

/// What a [`Plan`] runs. It is no part of the public interface, as it will grow.
#[doc(hidden)]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlannedRequest {
    /// A migration.
    Migrate(MigrationRequest),
    /// A drain.
    Drain(DrainRequest),
    /// A proposal of `optimize`.
    Proposal(ProposalRequest),
    /// A pass of `rebalance`.
    Rebalance(RebalanceRequest),
}

impl From<RebalanceRequest> for PlannedRequest {
    fn from(request: RebalanceRequest) -> Self {
        Self::Rebalance(request)
    }
}

impl From<ProposalRequest> for PlannedRequest {
    fn from(request: ProposalRequest) -> Self {
        Self::Proposal(request)
    }
}

impl From<MigrationRequest> for PlannedRequest {
    fn from(request: MigrationRequest) -> Self {
        Self::Migrate(request)
    }
}

impl From<DrainRequest> for PlannedRequest {
    fn from(request: DrainRequest) -> Self {
        Self::Drain(request)
    }
}

impl From<PlannedRequest> for RunSpec {
    fn from(request: PlannedRequest) -> Self {
        match request {
            PlannedRequest::Migrate(request) => request.into(),
            PlannedRequest::Drain(request) => request.into(),
            PlannedRequest::Proposal(request) => request.into(),
            PlannedRequest::Rebalance(request) => request.into(),
        }
    }
}

impl PlannedRequest {
    /// The same request, with `dry_run` set so.
    pub fn dry_run(self, dry_run: bool) -> Self {
        match self {
            Self::Migrate(request) => request.dry_run(dry_run).into(),
            Self::Drain(request) => request.dry_run(dry_run).into(),
            Self::Proposal(request) => request.dry_run(dry_run).into(),
            Self::Rebalance(request) => request.dry_run(dry_run).into(),
        }
    }
}

impl Plan {
    /// Joins a request to its `preview`. Fails if the preview has errors, or does not tell its cluster.
    #[doc(hidden)]
    pub fn new(request: &PlannedRequest, preview: &Migration) -> Result<Self> {
        let options = &preview.options;
        preview.require_clear()?;
        // A proposal is worth showing on any dump, though no cluster would then take it for its own.
        if !preview.approval.cluster.is_known() && !matches!(request, PlannedRequest::Proposal(_)) {
            let message = "the input does not tell which cluster it is from";
            return Err(Error::input(codes::MISSING_OBJECTS, message)
                .with_help("add namespaces to the dump, or save it with `poolwright snapshot`"));
        }
        Ok(Self {
            format: FORMAT,
            request: json!(request.clone().dry_run(false)),
            pool_label: options.pool_label.clone(),
            autoscaler_namespace: options.autoscaler_namespace.clone(),
            autoscaler_version: options.autoscaler_version.clone(),
            approval: preview.approval.clone(),
            summary: preview.summary.clone(),
            markdown: preview.to_markdown(),
        })
    }

    /// Reads a plan from its JSON value.
    pub fn from_value(value: &Value) -> Result<Self> {
        // A later format may have any other fields, so its version is looked at first.
        if let Some(format) = value["format"].as_u64() {
            check_format(format)?;
        }
        let plan: Self = decode(value)?;
        plan.request()?;
        Ok(plan)
    }

    /// What it runs.
    #[doc(hidden)]
    pub fn request(&self) -> Result<PlannedRequest> {
        check_format(self.format.into())?;
        decode(&self.request)
    }

    /// The same, ready to run. Fails if that is not what the plan's Markdown shows.
    #[doc(hidden)]
    pub fn spec(&self) -> Result<RunSpec> {
        let spec = self.request()?.into();
        if markdown::shows(&self.markdown, &spec, &self.options(&SnapshotOptions::default())) {
            return Ok(spec);
        }
        let message = "the plan's request is not what its Markdown shows, so nothing was done";
        Err(Error::new(ErrorKind::Blocked, codes::PLAN_CHANGED, message)
            .with_help("make a new plan, and review that"))
    }

    /// Says how applying it would go, from a snapshot alone. It fails as `apply` would if the
    /// snapshot is of another cluster, or the plan would now do more harm.
    pub fn preview(&self, snapshot: &Snapshot) -> Result<Migration> {
        if self.approval.cluster.uid.is_some() && snapshot.identity().uid.is_some() {
            self.approval.check_cluster(snapshot)?;
        }
        let mut work = self.spec()?.work(snapshot, SystemTime::UNIX_EPOCH)?;
        work.approved = Some(self.approval.clone());
        let answer = work.preview(snapshot)?.answer;
        if answer.require_clear().is_ok() {
            self.approval.check(&answer.approval)?;
        }
        Ok(Migration { dry_run: true, ..answer })
    }

    /// `options`, with those that the plan was made with in their place.
    #[doc(hidden)]
    pub fn options(&self, options: &SnapshotOptions) -> SnapshotOptions {
        let mut options = options.clone();
        options.pool_label = self.pool_label.clone().or(options.pool_label);
        options.autoscaler_namespace =
            self.autoscaler_namespace.clone().or(options.autoscaler_namespace);
        options.autoscaler_version = self.autoscaler_version.clone().or(options.autoscaler_version);
        options
    }
}

impl std::str::FromStr for Plan {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let value = serde_json::from_str(text)
            .map_err(|error| damaged(json_error_cause(&error)).at(error.line(), error.column()))?;
        Self::from_value(&value)
    }
}

fn check_format(format: u64) -> Result<()> {
    if format == u64::from(FORMAT) {
        return Ok(());
    }
    let message =
        format!("the plan has format {format}, and this poolwright reads only format {FORMAT}");
    Err(Error::input(codes::INVALID_PLAN, message)
        .with_help("upgrade poolwright, or make the plan again"))
}

fn decode<T: DeserializeOwned>(value: &Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(damaged)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    let cause = without_rust_types(&cause.to_string());
    Error::input(codes::INVALID_PLAN, format!("this is not a whole plan: {cause}"))
        .with_help("make the plan again")
}
