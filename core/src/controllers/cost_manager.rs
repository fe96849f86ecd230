//! cost-manager's `CostManagerConfiguration`, as a configuration of ours.

use std::{collections::BTreeMap, time::Duration};

use serde::Deserialize;

use super::{
    AnnotatorConfig, ControllersConfig, LeaderElectionConfig, ParseConfigRequest, RebalanceConfig,
    schedule::Schedule,
};
use crate::{
    Error, Result, Selector,
    apimachinery::selector::{Operator, Requirement},
    codes,
    config_file::{
        document::Document,
        field::{Checked, InField, Invalid, check_type, invalid_config},
    },
};

const ANNOTATOR: &str = "pod-safe-to-evict-annotator";
const MIGRATOR: &str = "spot-migrator";

/// Declares structs that refuse unknown keys, as cost-manager does, and take null for absent.
macro_rules! sections {
    ($(struct $name:ident { $($field:ident: $type:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
        struct $name {$(
            $field: Option<$type>,
        )*}
    )*};
}

sections! {
    struct Configuration {
        api_version: String,
        kind: String,
        controllers: Vec<String>,
        cloud_provider: CloudProvider,
        spot_migrator: SpotMigrator,
        pod_safe_to_evict_annotator: AnnotatorSection,
    }
    struct CloudProvider { name: String, }
    struct SpotMigrator { migration_schedule: String, }
    struct AnnotatorSection { namespace_selector: LabelSelector, }
    struct LabelSelector {
        match_labels: BTreeMap<String, Option<String>>,
        match_expressions: Vec<Expression>,
    }
    struct Expression { key: String, operator: String, values: Vec<String>, }
}

/// Reads a `CostManagerConfiguration`. As in cost-manager, every pod is annotated, there is no
/// election, and only `controllers` turns a controller on.
///
/// ```
/// use poolwright_core::controllers::{ParseConfigRequest, parse_cost_manager_config};
/// let request = ParseConfigRequest::new("
/// apiVersion: cost-manager.io/v1alpha1
/// kind: CostManagerConfiguration
/// controllers: [spot-migrator]
/// cloudProvider: {name: gcp}
/// ");
/// let config = parse_cost_manager_config(&request)?;
/// assert_eq!(config.rebalance.unwrap().schedule.as_deref(), Some("@hourly"));
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn parse_cost_manager_config(request: &ParseConfigRequest) -> Result<ControllersConfig> {
    Document::read(&request.text)?.check(|file: Configuration| {
        check_type(&file.api_version, "cost-manager.io/v1alpha1").in_field("apiVersion")?;
        check_type(&file.kind, "CostManagerConfiguration").in_field("kind")?;
        let names = file.controllers.unwrap_or_default();
        check_controllers(&names)?;
        let is_on = |controller| names.iter().any(|name| name == controller);
        let provider = file.cloud_provider.unwrap_or_default();
        let migrator = is_on(MIGRATOR).then(|| file.spot_migrator.unwrap_or_default());
        let selector = file.pod_safe_to_evict_annotator.unwrap_or_default().namespace_selector;
        let selector = selector.unwrap_or_default().checked();
        let selector = selector.in_field("podSafeToEvictAnnotator.namespaceSelector")?;
        let namespace_selector = (!selector.is_empty()).then(|| selector.to_string());
        Ok(ControllersConfig {
            annotator: is_on(ANNOTATOR)
                .then_some(AnnotatorConfig { namespace_selector, all_pods: true }),
            rebalance: migrator.map(|it| it.checked(provider)).transpose()?,
            leader_election: LeaderElectionConfig::disabled(),
            ..Default::default()
        })
    })
}

fn check_controllers(names: &[String]) -> Checked<()> {
    let help = format!("list {ANNOTATOR} or {MIGRATOR} under `controllers`");
    if names.is_empty() {
        let error = invalid_config("there is no controller to run").with_help(help);
        return Err(Invalid::new("controllers", error));
    }
    let Some(index) = names.iter().position(|name| name != ANNOTATOR && name != MIGRATOR) else {
        return Ok(());
    };
    let error = invalid_config(format!("{:?} is not a controller", names[index])).with_help(help);
    Err(Invalid::new(format!("controllers[{index}]"), error))
}

impl SpotMigrator {
    /// As in cost-manager, only the schedule says when a node is taken.
    fn checked(self, provider: CloudProvider) -> Checked<RebalanceConfig> {
        let spot_labels = match provider.name.as_deref().unwrap_or_default() {
            "gcp" => None,
            "fake" => Some("is-spot-instance=true"),
            other => {
                let message = format!("{MIGRATOR} has no cloud provider {other:?}");
                let error = Error::input(codes::UNSUPPORTED_CONTROLLER, message)
                    .with_help("write gcp or fake; `poolwright rebalance` works on any cloud");
                return Err(Invalid::new("cloudProvider.name", error));
            }
        };
        let schedule = self.migration_schedule.unwrap_or_else(|| "@hourly".into());
        schedule.parse::<Schedule>().in_field("spotMigrator.migrationSchedule")?;
        let config = RebalanceConfig::default().schedule(schedule).spot_labels(spot_labels);
        Ok(config.min_node_age(Duration::ZERO).cool_down(Duration::ZERO))
    }
}

impl LabelSelector {
    fn checked(self) -> Checked<Selector> {
        let mut requirements = Vec::new();
        for (key, value) in self.match_labels.unwrap_or_default() {
            let path = format!("matchLabels.{key}");
            let values = Some(vec![value.unwrap_or_default()]);
            let expression = Expression { key: Some(key), operator: Some("In".into()), values };
            requirements.push(expression.checked().in_field(&path)?);
        }
        for (index, expression) in self.match_expressions.into_iter().flatten().enumerate() {
            requirements
                .push(expression.checked().in_field(&format!("matchExpressions[{index}]"))?);
        }
        Ok(Selector { match_expressions: requirements, ..Selector::default() })
    }
}

impl Expression {
    fn checked(self) -> Result<Requirement> {
        let invalid = |why| Error::input(codes::INVALID_SELECTOR, format!("bad selector: {why}"));
        let operator = match self.operator.as_deref().unwrap_or_default() {
            "In" => Operator::In,
            "NotIn" => Operator::NotIn,
            "Exists" => Operator::Exists,
            "DoesNotExist" => Operator::DoesNotExist,
            other => {
                return Err(invalid(format!("{other:?} is not In, NotIn, Exists or DoesNotExist")));
            }
        };
        let values = self.values.into_iter().flatten().map(Into::into).collect();
        let requirement =
            Requirement { key: self.key.unwrap_or_default().into(), operator, values };
        requirement.check().map_err(invalid)?;
        Ok(requirement)
    }
}
