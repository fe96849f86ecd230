//! The autoscaler's command line.

use std::collections::BTreeMap;

use compact_str::{CompactString as Str, format_compact};

/// Starts of the flags that bear on our answers. None of them can hold a secret.
const HARMLESS: &[&str] = &[
    "expander",
    "namespace",
    "status-config-map-name",
    "write-status-configmap",
    "cloud-provider",
    "scale-down-",
    "skip-nodes-",
    "ignore-daemonsets-",
    "ignore-mirror-",
    "min-replica-count",
    "expendable-pods-",
    "blocking-system-pod-",
    "cores-total",
    "memory-total",
    "max-nodes-total",
    "max-total-unready-percentage",
    "ok-total-unready-count",
    "balance-similar-node-groups",
    "cordon-node-before-terminating",
];

/// Starts of those of them that are booleans, which take a value only after `=`.
const BOOLEAN: &[&str] = &[
    "write-status-configmap",
    "scale-down-enabled",
    "scale-down-unready-enabled",
    "scale-down-delay-type-local",
    "skip-nodes-",
    "ignore-",
    "balance-similar-node-groups",
    "cordon-node-before-terminating",
];

/// Reads a boolean as Go does.
pub(crate) fn boolean(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "TRUE" | "true" | "True" => Some(true),
        "0" | "f" | "F" | "FALSE" | "false" | "False" => Some(false),
        _ => None,
    }
}

pub(crate) fn is_its_container(name: &str, image: &str) -> bool {
    const NAME: &str = "cluster-autoscaler";
    let is_its_image = || {
        let file = image.rsplit('/').next().unwrap_or_default();
        file.starts_with(NAME) && !file.contains("operator")
    };
    name.ends_with(NAME) || image.contains(NAME) && is_its_image()
}

/// The harmless flags among `words`, read as pflag reads them, each as `--name=value`. A boolean
/// that is followed by a `false`, which pflag ignores, stays as those two words. Looks inside
/// `sh -c` scripts too.
pub(crate) fn harmless_flags(words: &[Str]) -> Vec<Str> {
    let words = words.iter().flat_map(|word| word.split_whitespace()).filter(|word| *word != "\\");
    let mut words = words.map(|word| word.trim_matches(['"', '\''])).peekable();
    let is_flag = |word: &str| word.starts_with('-') && word.parse::<f64>().is_err();
    let mut flags = Vec::new();
    while let Some(word) = words.next() {
        let flag = word.trim_start_matches('-');
        let (name, value) =
            flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let name = name.replace('_', "-");
        let is_among = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        if !is_flag(word) || !is_among(HARMLESS) {
            continue;
        }
        let value = match value {
            Some(value) => value.trim_matches(['"', '\'']),
            None if !is_among(BOOLEAN) => words.next_if(|next| !is_flag(next)).unwrap_or("true"),
            None if words.peek().is_some_and(|next| boolean(next) == Some(false)) => {
                flags.extend([format_compact!("--{name}"), "false".into()]);
                continue;
            }
            None => "true",
        };
        flags.push(format_compact!("--{name}={value}"));
    }
    flags
}

/// The last of a repeated flag wins, as in Go.
pub(super) fn by_name(flags: &[Str]) -> BTreeMap<String, String> {
    let flags = flags.iter().filter_map(|flag| flag.strip_prefix("--"));
    let pairs = flags.map(|flag| flag.split_once('=').unwrap_or((flag, "true")));
    pairs.map(|(name, value)| (name.into(), value.into())).collect()
}

/// The names of the booleans that are true, although a `false` follows them.
pub(super) fn meant_to_be_false(flags: &[Str]) -> Vec<String> {
    let names = flags.iter().filter_map(|flag| flag.strip_prefix("--"));
    names.filter(|flag| !flag.contains('=')).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_harmless_flags_are_kept_however_they_are_spelt() {
        let words = [
            "sh -c ./cluster-autoscaler -expander 'priority,random' \\\n --token=secret",
            "--expendable-pods-priority-cutoff",
            "-5",
            "--skip-nodes-with-local-storage",
            "--password",
            "secret",
        ];
        assert_eq!(
            harmless_flags(&words.map(Str::from)),
            [
                "--expander=priority,random",
                "--expendable-pods-priority-cutoff=-5",
                "--skip-nodes-with-local-storage=true"
            ]
        );
    }
}
