//! The options that help mentions, each spelt as its reader would write it.
//!
//! Help says `format!("pass {SURGE}")`. That reads `--surge` on the command line, `surge=True` in
//! Python, `surge: true` in JavaScript and `.surge(true)` in Rust.

use std::{fmt, sync::RwLock};

static LANGUAGE: RwLock<Language> = RwLock::new(Language::Rust);

/// The labels of the preview page's controls, by the field that each one sets.
const PAGE_LABELS: &[(&str, &str)] = &[
    ("arch", "Architectures"),
    ("autoscaler_flags", "Autoscaler flags"),
    ("autoscaler_namespace", "Autoscaler namespace"),
    ("delete_emptydir_data", "Delete emptyDir data"),
    ("force", "Force"),
    ("groups", "Group ids"),
    ("headroom", "Headroom %"),
    ("machine_types", "Machine types"),
    ("pool_label", "Pool label"),
    ("pool_shapes", "Machine type"),
    ("pricing", "Price file"),
    ("priority", "Priority"),
    ("region", "Autopilot region"),
    ("skip_blocked", "Skip blocked pods"),
    ("spot", "Allow spot"),
    ("surge", "Surge"),
    ("to", "Into"),
];

/// What the user of this process writes options in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Language {
    /// The setters of this crate's requests.
    #[default]
    Rust,
    /// Flags.
    CommandLine,
    /// Keyword arguments.
    Python,
    /// The properties of an options object.
    JavaScript,
    /// The controls of the preview page.
    Page,
}

impl Language {
    /// Makes all help speak this language. The command line and each package hold their own copy
    /// of this crate, and call this before anything else; the last call wins.
    pub fn select(self) {
        if let Ok(mut language) = LANGUAGE.write() {
            *language = self;
        }
    }
}

/// An option, which displays as the selected [`Language`] spells it.
#[derive(Clone, Copy, Debug)]
pub enum OptionName {
    /// A boolean that is to be turned on, by its field's name.
    Switch(&'static str),
    /// An option that takes a value: its field's name, and its flag.
    Value(&'static str, &'static str),
    /// Reading files in place of a cluster, which is a flag in one place and a function elsewhere.
    Files,
}

/// An option that takes a list, with one exact value.
#[derive(Clone, Debug)]
pub struct OptionValue(OptionName, String);

impl fmt::Display for OptionValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(option, value) = self;
        let OptionName::Value(field, flag) = option else { return option.fmt(f) };
        let list = serde_json::json!([value]);
        match LANGUAGE.read().map(|it| *it).unwrap_or_default() {
            Language::Rust => write!(f, "`.{field}({list})`"),
            Language::Python => write!(f, "`{field}={list}`"),
            Language::JavaScript => write!(f, "`{}: {list}`", camel_case(field)),
            Language::CommandLine | Language::Page => write!(f, "{flag} {value}"),
        }
    }
}

impl OptionName {
    /// The option with this value in its list, as in `--allow bare-pod=shop/debug`.
    pub fn with(self, value: impl Into<String>) -> OptionValue {
        OptionValue(self, value.into())
    }

    fn spell(self, language: Language) -> String {
        use Language::*;
        match (self, language) {
            (Self::Switch(field), Rust) => format!("`.{field}(true)`"),
            (Self::Switch(field), CommandLine) => format!("--{}", field.replace('_', "-")),
            (Self::Switch(field), Python) => format!("`{field}=True`"),
            (Self::Switch(field), JavaScript) => format!("`{}: true`", camel_case(field)),
            (Self::Value(field, _), Rust | Python) => format!("`{field}`"),
            (Self::Value(_, flag), CommandLine) => flag.into(),
            (Self::Value(field, _), JavaScript) => format!("`{}`", camel_case(field)),
            (Self::Files, Rust) => "`read_files`".into(),
            (Self::Files, CommandLine) => "-f".into(),
            (Self::Files, Python | JavaScript) => "`Snapshot.load`".into(),
            (Self::Files, Page) => "“Open a dump”".into(),
            (Self::Switch(field) | Self::Value(field, _), Page) => {
                match PAGE_LABELS.iter().find(|(known, _)| *known == field) {
                    Some((_, label)) => format!("the “{label}” option"),
                    None => format!("{} (on the command line only)", self.spell(CommandLine)),
                }
            }
        }
    }
}

impl fmt::Display for OptionName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spell(LANGUAGE.read().map(|it| *it).unwrap_or_default()))
    }
}

fn camel_case(field: &str) -> String {
    let mut words = field.split('_');
    let mut name = words.next().unwrap_or_default().to_owned();
    for word in words {
        let mut letters = word.chars();
        name.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        name.extend(letters);
    }
    name
}

macro_rules! options {
    ($($name:ident = $option:expr;)*) => {
        $(#[doc = stringify!($option)] pub const $name: OptionName = { use OptionName::*; $option };)*
    };
}

options! {
    ALLOW = Value("allow", "--allow");
    AUTOSCALER_FLAGS = Value("autoscaler_flags", "--autoscaler-flag");
    AUTOSCALER_NAMESPACE = Value("autoscaler_namespace", "--autoscaler-namespace");
    CONTEXT = Value("context", "--context");
    DEADLINE = Value("deadline", "--deadline");
    DELETE_EMPTYDIR_DATA = Switch("delete_emptydir_data");
    DELETE_EMPTYDIR_VOLUMES = Value("delete_emptydir_volumes", "--delete-emptydir-volume");
    DELETE_UNHEALTHY_PODS = Switch("delete_unhealthy_pods");
    FILES = Files;
    FORCE = Switch("force");
    GROUPS = Value("groups", "--group");
    KUBECONFIG = Value("kubeconfig", "--kubeconfig");
    NO_DOWNTIME = Switch("no_downtime");
    NO_RESERVE = Switch("no_reserve");
    NO_SURGE = Switch("no_surge");
    OVERWRITE = Switch("overwrite");
    POOL_LABEL = Value("pool_label", "--pool-label");
    POOL_SHAPES = Value("pool_shapes", "--pool-shape");
    MACHINE_TYPES = Value("machine_types", "--machine-type");
    HEADROOM = Value("headroom", "--headroom");
    ARCH = Value("arch", "--arch");
    SPOT = Switch("spot");
    POOLS = Value("pools", "--pool");
    PRICES = Value("pricing", "--prices FILE");
    PRIORITY = Value("priority", "--priority");
    REGION = Value("region", "--region");
    REQUEST_TIMEOUT = Value("request_timeout", "--request-timeout");
    SELECTOR = Value("selector", "--selector");
    SKIP_BLOCKED = Switch("skip_blocked");
    SURGE = Switch("surge");
    TIMEOUT = Value("timeout", "--timeout");
    TO = Value("to", "--to");
    USE_METRICS = Value("use_metrics", "use-metrics");
}

#[cfg(test)]
mod tests {
    use super::{Language::*, *};

    #[test]
    fn each_language_spells_an_option_its_own_way() {
        let spellings = |option: OptionName| {
            [Rust, CommandLine, Python, JavaScript].map(|language| option.spell(language))
        };
        assert_eq!(
            spellings(SKIP_BLOCKED),
            [
                "`.skip_blocked(true)`",
                "--skip-blocked",
                "`skip_blocked=True`",
                "`skipBlocked: true`"
            ]
        );
        assert_eq!(
            spellings(POOL_LABEL),
            ["`pool_label`", "--pool-label", "`pool_label`", "`poolLabel`"]
        );
    }

    #[test]
    fn the_page_is_told_of_its_own_controls_or_that_it_lacks_one() {
        assert_eq!(SURGE.spell(Page), "the “Surge” option");
        assert_eq!(TIMEOUT.spell(Page), "--timeout (on the command line only)");
    }
}
