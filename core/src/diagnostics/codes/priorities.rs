//! # Priorities
//!
//! These findings come from checking, ranking and editing the cluster autoscaler's priority
//! ConfigMap.

codes! {
    /// The priorities are not valid YAML, so the autoscaler ignores every rule. A dump or a
    /// configuration that is not valid YAML fails with this code and exit status 2.
    ///
    /// Severity: error.
    INVALID_YAML = "invalid-yaml";

    /// A key is not a whole number that the autoscaler can read, so it ignores every rule.
    ///
    /// Severity: error.
    INVALID_PRIORITY = "invalid-priority";

    /// A priority is written in quotes, which makes autoscalers up to 1.34 ignore every rule.
    ///
    /// Severity: error.
    QUOTED_PRIORITY = "quoted-priority";

    /// A pattern is not a valid Go regular expression, so the autoscaler ignores every rule. Trying
    /// to add such a pattern, or an empty one, fails with this code and exit status 2.
    ///
    /// Severity: error.
    INVALID_PATTERN = "invalid-pattern";

    /// The `priorities` text is empty, which the autoscaler does not accept.
    ///
    /// Severity: error.
    EMPTY_PRIORITIES = "empty-priorities";

    /// The text is not a map from priorities to lists of patterns. A command that needs valid rules
    /// fails with this code and exit status 3 if they are invalid for any reason, while `pools`
    /// only warns.
    ///
    /// Severity: error or warning.
    INVALID_PRIORITIES = "invalid-priorities";

    /// The ConfigMap has no `priorities` key, so the autoscaler finds no rules in it.
    ///
    /// Severity: error.
    WRONG_DATA_KEY = "wrong-data-key";

    /// kubectl would refuse the manifest. It is an error for a top-level key that no ConfigMap has,
    /// and a warning if `apiVersion` or `kind` is missing.
    ///
    /// Severity: error or warning.
    INVALID_MANIFEST = "invalid-manifest";

    /// The manifest does not name the ConfigMap `cluster-autoscaler-priority-expander`, so the
    /// autoscaler will not read it.
    ///
    /// Severity: warning.
    WRONG_CONFIG_MAP_NAME = "wrong-config-map-name";

    /// The manifest puts the ConfigMap in a namespace other than the one that the autoscaler reads.
    ///
    /// Severity: warning.
    WRONG_NAMESPACE = "wrong-namespace";

    /// The value of `priorities` in the manifest is not a string, and a ConfigMap holds only
    /// strings.
    ///
    /// Severity: error.
    PRIORITIES_NOT_TEXT = "priorities-not-text";

    /// The autoscaler's namespace has no priority ConfigMap.
    ///
    /// Severity: warning.
    NO_PRIORITIES = "no-priorities";

    /// The priorities are valid but hold no rule, so no node group is preferred.
    ///
    /// Severity: info.
    NO_RULES = "no-rules";

    /// Autoscalers up to 1.34 read this text differently from later ones, and the version in use is
    /// not known; or Helm values give the priorities as a map, which those autoscalers refuse.
    ///
    /// Severity: warning.
    VERSION_DEPENDENT = "version-dependent";

    /// A priority appears twice, and its later list replaces the earlier one.
    ///
    /// Severity: warning.
    REPEATED_PRIORITY = "repeated-priority";

    /// The text holds a second YAML document, which the autoscaler does not read.
    ///
    /// Severity: warning.
    IGNORED_DOCUMENT = "ignored-document";

    /// A list has an empty item, which matches every node group.
    ///
    /// Severity: warning.
    EMPTY_PATTERN = "empty-pattern";

    /// A pattern uses `*` as a shell wildcard, but in a regular expression it only repeats the
    /// character before it.
    ///
    /// Severity: warning.
    GLOB_LIKE_PATTERN = "glob-like-pattern";

    /// A pattern contains white space, a line break or the next list item, which is probably a
    /// mistake.
    ///
    /// Severity: warning.
    SUSPICIOUS_PATTERN = "suspicious-pattern";

    /// A pattern matches every node group, because it matches the Google Cloud project name in
    /// their ids.
    ///
    /// Severity: warning.
    MATCHES_PROJECT = "matches-project";

    /// A priority is below -1, so the autoscaler never chooses a node group by it.
    ///
    /// Severity: warning.
    NEVER_WINS = "never-wins";

    /// A rule has no effect, because the node groups that it matches take a higher priority from
    /// another rule.
    ///
    /// Severity: warning.
    SHADOWED_RULE = "shadowed-rule";

    /// A pattern matches no known node group. It is only info when the list of groups may be
    /// incomplete.
    ///
    /// Severity: warning or info.
    UNMATCHED_RULE = "unmatched-rule";

    /// No rule matches a node group, so it grows only when no matched group can.
    ///
    /// Severity: warning.
    UNMATCHED_GROUP = "unmatched-group";

    /// No node group has a priority that can win, so the priority expander keeps them all.
    ///
    /// Severity: warning.
    NO_WINNER = "no-winner";

    /// No cluster autoscaler was found, so the priorities may have no effect.
    ///
    /// Severity: warning.
    NO_AUTOSCALER = "no-autoscaler";

    /// The autoscaler's `--expander` flag does not include `priority`, so it ignores the
    /// priorities.
    ///
    /// Severity: warning.
    EXPANDER_NOT_PRIORITY = "expander-not-priority";

    /// Another expander comes before `priority`, so the priorities only break the ties that it
    /// leaves.
    ///
    /// Severity: info.
    EXPANDER_NOT_FIRST = "expander-not-first";

    /// A tool such as Helm, Argo CD or Flux owns the ConfigMap, and will put its own version back.
    ///
    /// Severity: warning.
    MANAGED_CONFIG_MAP = "managed-config-map";

    /// The autoscaler could not be looked for, so the priorities may go to a namespace that it does not read.
    ///
    /// Severity: warning.
    NAMESPACE_GUESSED = "namespace-guessed";

    /// No node group is known for a pool, so its pattern cannot be checked against a real id.
    ///
    /// Severity: warning.
    UNKNOWN_GROUP = "unknown-group";

    /// Some node group ids were guessed from the names of their pools.
    ///
    /// Severity: info.
    GUESSED_GROUPS = "guessed-groups";

    /// The priorities still favour a cordoned pool, so the autoscaler may add nodes to it.
    ///
    /// Severity: warning.
    CORDONED_POOL_WINS = "cordoned-pool-wins";

    /// The edit also changes the priority of a pool that was not named.
    ///
    /// Severity: warning.
    OTHER_POOL_AFFECTED = "other-pool-affected";

    /// Nothing was removed, because no rule is for the named pools or patterns alone.
    ///
    /// Severity: warning.
    NO_SUCH_RULE = "no-such-rule";

    /// Karpenter scales a target pool and reads no priorities, so no rule is written for that pool.
    ///
    /// Severity: info.
    KARPENTER_POOL = "karpenter-pool";

    /// There are more than 200 findings, and the rest are left out.
    ///
    /// Severity: info.
    MORE_FINDINGS = "more-findings";
}
