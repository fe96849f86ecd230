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

pub(crate) fn is_its_container(name: &str, image: &str) -> bool {
    const NAME: &str = "cluster-autoscaler";
    let is_its_image = || {
        let file = image.rsplit('/').next().unwrap_or_default();
        file.starts_with(NAME) && !file.contains("operator")
    };
    name.ends_with(NAME) || image.contains(NAME) && is_its_image()
}

/// The harmless flags among `words`, each as `--name=value`. Looks inside `sh -c` scripts too.
pub(crate) fn harmless_flags(words: &[Str]) -> Vec<Str> {
    let words = words.iter().flat_map(|word| word.split_whitespace()).filter(|word| *word != "\\");
    let mut words = words.peekable();
    let is_flag = |word: &str| word.starts_with('-') && word.parse::<f64>().is_err();
    let mut flags = Vec::new();
    while let Some(word) = words.next() {
        let flag = word.trim_start_matches('-');
        if is_flag(word) && HARMLESS.iter().any(|start| flag.starts_with(start)) {
            let (name, value) = flag
                .split_once('=')
                .unwrap_or_else(|| (flag, words.next_if(|next| !is_flag(next)).unwrap_or("true")));
            flags.push(format_compact!("--{name}={}", value.trim_matches(['"', '\''])));
        }
    }
    flags
}

/// The last of a repeated flag wins, as in Go.
pub(super) fn by_name(flags: &[Str]) -> BTreeMap<String, String> {
    let pairs = flags.iter().filter_map(|flag| flag.trim_start_matches('-').split_once('='));
    pairs.map(|(name, value)| (name.into(), value.into())).collect()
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
