//! cost-manager's `CostManagerConfiguration`, as a configuration of ours.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{AnnotatorConfig, ControllersConfig, LeaderElectionConfig, ParseConfigRequest};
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

/// Declares structs that refuse unknown keys, as cost-manager does, and take null for absent.
macro_rules! sections {
    ($(struct $name:ident { $($field:ident: $type:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
        struct $name {$(
            #[allow(dead_code, reason = "some settings are only for spot-migrator")]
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
/// ");
/// let error = parse_cost_manager_config(&request).unwrap_err();
/// assert_eq!(error.code(), "unsupported-controller");
/// ```
pub fn parse_cost_manager_config(request: &ParseConfigRequest) -> Result<ControllersConfig> {
    Document::read(&request.text)?.check(|file: Configuration| {
        check_type(&file.api_version, "cost-manager.io/v1alpha1").in_field("apiVersion")?;
        check_type(&file.kind, "CostManagerConfiguration").in_field("kind")?;
        check_controllers(&file.controllers.unwrap_or_default())?;
        let selector = file.pod_safe_to_evict_annotator.unwrap_or_default().namespace_selector;
        let selector = selector.unwrap_or_default().checked();
        let selector = selector.in_field("podSafeToEvictAnnotator.namespaceSelector")?;
        let namespace_selector = (!selector.is_empty()).then(|| selector.to_string());
        Ok(ControllersConfig {
            annotator: Some(AnnotatorConfig { namespace_selector, all_pods: true }),
            leader_election: LeaderElectionConfig::disabled(),
            ..Default::default()
        })
    })
}

fn check_controllers(names: &[String]) -> Checked<()> {
    let help = format!("list {ANNOTATOR} alone under `controllers`");
    if names.is_empty() {
        let error = invalid_config("there is no controller to run").with_help(help);
        return Err(Invalid::new("controllers", error));
    }
    let Some((index, name)) = names.iter().enumerate().find(|(_, name)| *name != ANNOTATOR) else {
        return Ok(());
    };
    let error = match name.as_str() {
        "spot-migrator" => {
            Error::input(codes::UNSUPPORTED_CONTROLLER, "poolwright does not offer spot-migrator")
                .with_help(format!("{help}, and keep cost-manager for spot-migrator"))
        }
        _ => invalid_config(format!("{name:?} is not a controller")).with_help(help),
    };
    Err(Invalid::new(format!("controllers[{index}]"), error))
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
