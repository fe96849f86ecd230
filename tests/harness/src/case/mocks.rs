//! What a case has the proxy and the Billing Catalog answer.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Action, Request, catalog};

/// What the proxy does with the requests whose path ends so.
#[derive(Clone, Deserialize)]
pub(super) struct ProxyRule {
    path: String,
    /// Only requests with this method; any, if there is none.
    method: Option<String>,
    #[serde(flatten)]
    reply: ProxyReply,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ProxyReply {
    Refuse(u16),
    Answer(Value),
}

pub(super) fn action(rules: &[ProxyRule], request: &Request) -> Action {
    let applies = |rule: &&ProxyRule| {
        request.path.ends_with(&rule.path)
            && rule.method.as_ref().is_none_or(|method| *method == request.method)
    };
    match rules.iter().find(applies).map(|rule| &rule.reply) {
        Some(ProxyReply::Refuse(status)) => Action::Refuse(*status),
        Some(ProxyReply::Answer(body)) => Action::Answer(body.clone()),
        None => Action::Forward,
    }
}

/// One reply of the Billing Catalog.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum CatalogReply {
    Page { sku: String, unit: String },
    Refusal { refuse: u16 },
}

impl CatalogReply {
    pub fn reply(&self) -> catalog::Reply {
        match self {
            Self::Page { sku, unit } => catalog::page_in_unit(sku, unit, ""),
            Self::Refusal { refuse } => (*refuse, json!({ "error": { "message": "refused" } })),
        }
    }
}
