//! The options that help mentions.
//!
//! Help says `format!("pass {SURGE}")`, and is kept as a [`Text`](crate::Text). That reads
//! `.surge(true)` in Rust, and each front end spells it as its own user would write it.

use std::fmt;

use super::text::{Form, Mention};

/// An option. Display it only into a string that becomes a [`Text`](crate::Text).
#[derive(Clone, Copy, Debug)]
pub enum OptionName {
    /// A boolean that is to be turned on, by its field's name.
    Switch(&'static str),
    /// An option that takes a value: its field's name, and its flag.
    Value(&'static str, &'static str),
    /// Reading files in place of a cluster.
    Files,
}

impl OptionName {
    /// The option with this value in its list, as in `--allow bare-pod=shop/debug`.
    pub fn with(self, value: impl Into<String>) -> Mention {
        Mention { form: Form::Item(value.into()), ..self.into() }
    }
}

impl From<OptionName> for Mention {
    fn from(option: OptionName) -> Self {
        let (field, flag, form) = match option {
            OptionName::Switch(it) => (it, format!("--{}", it.replace('_', "-")), Form::Switch),
            OptionName::Value(field, flag) => (field, flag.into(), Form::Value),
            OptionName::Files => ("read_files", "-f".into(), Form::Files),
        };
        Self { field: field.into(), flag, form }
    }
}

impl fmt::Display for OptionName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Mention::from(*self).fmt(f)
    }
}

macro_rules! options {
    ($($name:ident = $option:expr;)*) => {
        $(#[doc = stringify!($option)] pub const $name: OptionName = { use OptionName::*; $option };)*
        /// Every option.
        pub const ALL: &[OptionName] = &[$($name),*];
    };
}

options! {
    ALLOW = Value("allow", "--allow");
    APPLY = Value("apply", "--apply FILE");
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
    HISTORY = Value("history", "--history");
    HPA_MAX = Switch("hpa_max");
    KUBECONFIG = Value("kubeconfig", "--kubeconfig");
    LOSE_NODES = Value("lose_nodes", "--lose-nodes");
    LOSE_SPOT = Switch("lose_spot");
    LOSE_ZONE = Value("lose_zone", "--lose-zone");
    NAMESPACE = Value("namespace", "--namespace");
    NO_DOWNTIME = Switch("no_downtime");
    NO_RESERVE = Switch("no_reserve");
    NO_SURGE = Switch("no_surge");
    NO_SUSTAINED_USE = Switch("no_sustained_use");
    OVERWRITE = Switch("overwrite");
    POOL_LABEL = Value("pool_label", "--pool-label");
    POOL_SHAPES = Value("pool_shapes", "--pool-shape");
    MACHINE_TYPES = Value("machine_types", "--machine-type");
    HEADROOM = Value("headroom", "--headroom");
    ARCH = Value("arch", "--arch");
    DESCRIPTIONS = Value("descriptions", "--describe FILE");
    SPOT = Switch("spot");
    POOLS = Value("pools", "--pool");
    PRICES = Value("pricing", "--prices FILE");
    PRIORITY = Value("priority", "--priority");
    PROMETHEUS = Value("prometheus", "--prometheus");
    REGION = Value("region", "--region");
    REQUEST_TIMEOUT = Value("request_timeout", "--request-timeout");
    SELECTOR = Value("selector", "--selector");
    SKIP_BLOCKED = Switch("skip_blocked");
    SURGE = Switch("surge");
    TIMEOUT = Value("timeout", "--timeout");
    TO = Value("to", "--to");
    USE_METRICS = Value("use_metrics", "--use-metrics");
}
