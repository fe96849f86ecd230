//! Label selectors, in both of Kubernetes' spellings.

use std::{fmt, iter::Peekable, str::FromStr, vec};

use compact_str::CompactString as Str;
use serde::{Deserialize, Serialize};

use crate::{
    Error, Labels, Result,
    apimachinery::labels::{check_key, check_value},
    codes,
};

/// A label selector. It parses from and prints as kubectl's `-l` syntax, and serializes as
/// `matchLabels` and `matchExpressions`. The default one matches everything.
///
/// ```
/// use poolwright_core::{Labels, Selector};
/// let selector: Selector = "tier in (web,api),!canary".parse()?;
/// assert!(selector.matches(&Labels::from_iter([("tier", "web")])));
/// # Ok::<(), poolwright_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Selector {
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub(crate) match_labels: Labels,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) match_expressions: Vec<Requirement>,
}

/// One test on one label. Node affinity uses these too.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Requirement {
    pub key: Str,
    pub operator: Operator,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<Str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
    /// Matches nothing, as in Kubernetes.
    #[serde(other)]
    Unknown,
}

impl Selector {
    /// Whether `labels` meet every requirement.
    pub fn matches(&self, labels: &Labels) -> bool {
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(|test| test.matches(labels.get(&test.key)))
    }

    /// Whether it has no requirements, and so matches everything.
    pub fn is_empty(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    /// Checks a deserialized selector; a parsed one is always valid.
    pub fn validate(&self) -> Result<()> {
        let mut labels = self.match_labels.iter();
        labels
            .try_for_each(|(key, value)| check_key(key).and(check_value(value)))
            .and_then(|()| self.match_expressions.iter().try_for_each(Requirement::check))
            .map_err(|reason| {
                Error::input(codes::INVALID_SELECTOR, format!("bad selector: {reason}"))
            })
    }
}

impl Requirement {
    /// Whether a label's value, or its absence, meets this requirement.
    pub fn matches(&self, value: Option<&str>) -> bool {
        let is_listed = || value.is_some_and(|value| self.values.iter().any(|v| v == value));
        let compare = || Some(value?.parse::<i64>().ok()?.cmp(&self.bound()?));
        match self.operator {
            Operator::In => is_listed(),
            Operator::NotIn => !self.values.is_empty() && !is_listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => compare().is_some_and(|order| order.is_gt()),
            Operator::Lt => compare().is_some_and(|order| order.is_lt()),
            Operator::Unknown => false,
        }
    }

    pub fn check(&self) -> Result<(), String> {
        check_key(&self.key)?;
        self.values.iter().try_for_each(|value| check_value(value))?;
        let problem = match self.operator {
            Operator::In | Operator::NotIn if self.values.is_empty() => "needs at least one value",
            Operator::Exists | Operator::DoesNotExist if !self.values.is_empty() => {
                "takes no values"
            }
            Operator::Gt | Operator::Lt if self.bound().is_none() => "needs one whole number",
            Operator::Unknown => "needs the operator In, NotIn, Exists or DoesNotExist",
            _ => return Ok(()),
        };
        Err(format!("the test on {:?} {problem}", self.key))
    }

    fn bound(&self) -> Option<i64> {
        let [value] = self.values.as_slice() else { return None };
        value.parse().ok()
    }
}

const SYMBOLS: [&str; 9] = ["!=", "==", "=", "!", "(", ")", ",", ">", "<"];
const BLANKS: [char; 4] = [' ', '\t', '\r', '\n'];

type Tokens<'a> = Peekable<vec::IntoIter<&'a str>>;

fn tokenize(mut text: &str) -> Tokens<'_> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start_matches(BLANKS);
        if text.is_empty() {
            return tokens.into_iter().peekable();
        }
        let length = match SYMBOLS.iter().find(|symbol| text.starts_with(**symbol)) {
            Some(symbol) => symbol.len(),
            None => {
                text.find(|c| BLANKS.contains(&c) || "=!(),><".contains(c)).unwrap_or(text.len())
            }
        };
        let (token, rest) = text.split_at(length);
        tokens.push(token);
        text = rest;
    }
}

fn word(tokens: &mut Tokens<'_>) -> Option<Str> {
    tokens.next_if(|token| !SYMBOLS.contains(token)).map(Str::from)
}

fn expected(what: &str, found: Option<&str>) -> String {
    match found {
        Some(token) => format!("expected {what}, found {token:?}"),
        None => format!("expected {what} at the end"),
    }
}

fn requirement(tokens: &mut Tokens<'_>) -> Result<Requirement, String> {
    let negated = tokens.next_if_eq(&"!").is_some();
    let key = word(tokens).ok_or_else(|| expected("a label key", tokens.next()))?;
    let (operator, values) = match tokens.next_if(|token| !negated && *token != ",") {
        None if negated => (Operator::DoesNotExist, Vec::new()),
        None => (Operator::Exists, Vec::new()),
        Some("=" | "==") => (Operator::In, vec![word(tokens).unwrap_or_default()]),
        Some("!=") => (Operator::NotIn, vec![word(tokens).unwrap_or_default()]),
        Some(">") => (Operator::Gt, vec![word(tokens).unwrap_or_default()]),
        Some("<") => (Operator::Lt, vec![word(tokens).unwrap_or_default()]),
        Some("in") => (Operator::In, value_list(tokens)?),
        Some("notin") => (Operator::NotIn, value_list(tokens)?),
        other => return Err(expected("=, !=, in, notin, > or <", other)),
    };
    let requirement = Requirement { key, operator, values };
    requirement.check().map(|()| requirement)
}

fn value_list(tokens: &mut Tokens<'_>) -> Result<Vec<Str>, String> {
    tokens.next_if_eq(&"(").ok_or_else(|| expected("`(`", tokens.next()))?;
    let mut values = Vec::new();
    loop {
        values.push(word(tokens).unwrap_or_default());
        match tokens.next() {
            Some(",") => {}
            Some(")") => return Ok(values),
            other => return Err(expected("`,` or `)`", other)),
        }
    }
}

fn requirements(mut tokens: Tokens<'_>) -> Result<Vec<Requirement>, String> {
    let mut all = Vec::new();
    while tokens.peek().is_some() {
        if !all.is_empty() {
            tokens.next_if_eq(&",").ok_or_else(|| expected("`,`", tokens.next()))?;
        }
        all.push(requirement(&mut tokens)?);
    }
    Ok(all)
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let match_expressions = requirements(tokenize(text)).map_err(|reason| {
            Error::input(codes::INVALID_SELECTOR, format!("bad selector {text:?}: {reason}"))
                .with_help("write it as for `kubectl -l`, such as `team=shop,tier in (web,api)`")
        })?;
        Ok(Self { match_labels: Labels::default(), match_expressions })
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, values) = (&self.key, self.values.join(","));
        match (self.operator, self.values.len()) {
            (Operator::In, 1) => write!(f, "{key}={values}"),
            (Operator::NotIn, 1) => write!(f, "{key}!={values}"),
            (Operator::In, _) => write!(f, "{key} in ({values})"),
            (Operator::NotIn, _) => write!(f, "{key} notin ({values})"),
            (Operator::Exists, _) => write!(f, "{key}"),
            (Operator::DoesNotExist, _) => write!(f, "!{key}"),
            (Operator::Gt, _) => write!(f, "{key}>{values}"),
            (Operator::Lt, _) => write!(f, "{key}<{values}"),
            (Operator::Unknown, _) => write!(f, "{key} ? ({values})"),
        }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let labels = self.match_labels.iter().map(|(key, value)| format!("{key}={value}"));
        let tests = self.match_expressions.iter().map(Requirement::to_string);
        f.write_str(&labels.chain(tests).collect::<Vec<_>>().join(","))
    }
}
