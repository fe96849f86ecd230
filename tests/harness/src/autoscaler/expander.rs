//! The priority expander.

use std::collections::BTreeMap;

use regex::Regex;
use serde_json::Value;

use crate::{Api, fixtures::PRIORITIES};

/// The rules of the priority ConfigMap. One that is absent or invalid has none.
#[derive(Default)]
pub(super) struct Priorities(Vec<(i64, Regex)>);

impl Priorities {
    pub fn read(api: &Api) -> kube::Result<Self> {
        match api.try_send("GET", PRIORITIES, &Value::Null) {
            Ok(config_map) => Ok(Self::parse(&config_map).unwrap_or_default()),
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(Self::default()),
            Err(error) => Err(error),
        }
    }

    fn parse(config_map: &Value) -> Option<Self> {
        let text = config_map["data"]["priorities"].as_str()?;
        let lists: BTreeMap<i64, Option<Vec<String>>> = serde_yaml::from_str(text).ok()?;
        let mut rules = Vec::new();
        for (priority, patterns) in lists {
            for pattern in patterns.unwrap_or_default() {
                rules.push((priority, Regex::new(&pattern).ok()?));
            }
        }
        Some(Self(rules))
    }

    /// The highest priority that matches a group's id.
    pub fn of(&self, id: &str) -> Option<i64> {
        let matching = self.0.iter().filter(|(_, pattern)| pattern.is_match(id));
        matching.map(|(priority, _)| *priority).max()
    }
}
