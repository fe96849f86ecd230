//! Priorities.

codes! {
    /// The autoscaler would ignore every rule, for its syntax, a key or a pattern.
    INVALID_YAML = "invalid-yaml";
    /// The autoscaler would ignore every rule, for its syntax, a key or a pattern.
    INVALID_PRIORITY = "invalid-priority";
    /// The autoscaler would ignore every rule, for its syntax, a key or a pattern.
    QUOTED_PRIORITY = "quoted-priority";
    /// The autoscaler would ignore every rule, for its syntax, a key or a pattern.
    INVALID_PATTERN = "invalid-pattern";
    /// The autoscaler would ignore every rule, for its syntax, a key or a pattern.
    EMPTY_PRIORITIES = "empty-priorities";
    /// The same, for the text's shape; and the failure of a command that needs valid rules.
    INVALID_PRIORITIES = "invalid-priorities";
    /// The autoscaler would not find the rules.
    WRONG_DATA_KEY = "wrong-data-key";
    /// The autoscaler would not find the rules.
    WRONG_CONFIG_MAP_NAME = "wrong-config-map-name";
    /// The autoscaler would not find the rules.
    WRONG_NAMESPACE = "wrong-namespace";
    /// The autoscaler would not find the rules.
    PRIORITIES_NOT_TEXT = "priorities-not-text";
    /// There is no ConfigMap, or no rule in it.
    NO_PRIORITIES = "no-priorities";
    /// There is no ConfigMap, or no rule in it.
    NO_RULES = "no-rules";
    /// Autoscalers before and from 1.35 read it differently.
    VERSION_DEPENDENT = "version-dependent";
    /// Part of the text has no effect.
    REPEATED_PRIORITY = "repeated-priority";
    /// Part of the text has no effect.
    IGNORED_DOCUMENT = "ignored-document";
    /// A valid pattern that probably matches other than meant.
    EMPTY_PATTERN = "empty-pattern";
    /// A valid pattern that probably matches other than meant.
    GLOB_LIKE_PATTERN = "glob-like-pattern";
    /// A valid pattern that probably matches other than meant.
    SUSPICIOUS_PATTERN = "suspicious-pattern";
    /// A valid pattern that probably matches other than meant.
    MATCHES_PROJECT = "matches-project";
    /// A rule that can decide nothing.
    NEVER_WINS = "never-wins";
    /// A rule that can decide nothing.
    SHADOWED_RULE = "shadowed-rule";
    /// A rule that can decide nothing.
    UNMATCHED_RULE = "unmatched-rule";
    /// No rule matches a group, or none lets any win.
    UNMATCHED_GROUP = "unmatched-group";
    /// No rule matches a group, or none lets any win.
    NO_WINNER = "no-winner";
    /// The autoscaler may not use the priorities.
    NO_AUTOSCALER = "no-autoscaler";
    /// The autoscaler may not use the priorities.
    EXPANDER_NOT_PRIORITY = "expander-not-priority";
    /// The autoscaler may not use the priorities.
    EXPANDER_NOT_FIRST = "expander-not-first";
    /// Helm or a GitOps tool will put its own version back.
    MANAGED_CONFIG_MAP = "managed-config-map";
    /// A pool's group is not known, or only its shape is.
    UNKNOWN_GROUP = "unknown-group";
    /// A pool's group is not known, or only its shape is.
    GUESSED_GROUPS = "guessed-groups";
    /// An edit does not do all, or only, what is meant.
    CORDONED_POOL_WINS = "cordoned-pool-wins";
    /// An edit does not do all, or only, what is meant.
    OTHER_POOL_AFFECTED = "other-pool-affected";
    /// An edit does not do all, or only, what is meant.
    NO_SUCH_RULE = "no-such-rule";
    /// Karpenter reads no priorities.
    KARPENTER_POOL = "karpenter-pool";
    /// Findings past the first 200 are left out.
    MORE_FINDINGS = "more-findings";
}
