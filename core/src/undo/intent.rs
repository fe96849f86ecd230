//! What an operation sets out to do, apart from the options that only say how to go about it.

use serde::{Deserialize, Serialize};

use crate::{apimachinery::hash::fingerprint, priorities::DEFAULT_PRIORITY};

/// How the ids of the passes of `rebalance` begin, and those of the eviction webhook's surges.
pub(crate) const REBALANCE: &str = "rebalance";
pub(crate) const EVICTION: &str = "eviction-";

/// Node lists can be long, and each node's record repeats the command.
const LONGEST_COMMAND: usize = 300;

/// Two requests with the same intent are the same operation, and get the same id.
#[derive(Clone, Debug)]
pub(crate) enum Intent {
    Cordon(PoolChange),
    Uncordon {
        pools: Vec<String>,
    },
    Migrate(PoolChange),
    /// A migration that `optimize` has proposed. Some of its old pools may keep nodes.
    Proposal(PoolChange),
    Drain {
        nodes: Vec<String>,
        pools: Vec<String>,
        selector: Option<String>,
    },
    /// A drain that chooses its own nodes.
    Rebalance,
    /// The webhook's surge of this pod, which somebody has asked to evict.
    Eviction {
        pod: String,
    },
    /// Moves back the pods of the migration with this id.
    Rollback(String, PoolChange),
    AddPriorities(RuleSelection),
    RemovePriorities(RuleSelection),
    Taint {
        nodes: Vec<String>,
        pools: Vec<String>,
        selector: Option<String>,
        specs: Vec<String>,
    },
}

/// Pools to cordon, and pools for the autoscaler to prefer. Both lists are sorted.
#[derive(Clone, Debug)]
pub(crate) struct PoolChange {
    from: Vec<String>,
    to: Vec<String>,
    priority: i64,
}

/// The rules that an edit of the priorities names.
#[derive(Clone, Debug)]
pub(crate) struct RuleSelection {
    pub pools: Vec<String>,
    pub patterns: Vec<String>,
    pub priority: Option<i64>,
}

/// The sort of an [`Intent`], as a record stores it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum OperationKind {
    Cordon,
    Uncordon,
    Migrate,
    Drain,
    Rollback,
    Priorities,
    Taint,
    Surge,
    /// One that a later release added.
    #[serde(other)]
    Other,
}

impl PoolChange {
    pub fn new(from: &[String], to: &[String], priority: Option<i64>) -> Self {
        Self { from: sorted(from), to: sorted(to), priority: priority.unwrap_or(DEFAULT_PRIORITY) }
    }

    fn arguments(&self, to_flag: &str) -> Vec<String> {
        let mut words = self.from.clone();
        if !self.to.is_empty() {
            words.push(format!("{to_flag} {}", self.to.join(",")));
            if self.priority != DEFAULT_PRIORITY {
                words.push(format!("--priority {}", self.priority));
            }
        }
        words
    }
}

impl RuleSelection {
    fn arguments(&self) -> Vec<String> {
        let mut words = self.pools.clone();
        words.extend(self.patterns.iter().map(|pattern| format!("--pattern '{pattern}'")));
        words.extend(self.priority.map(|priority| format!("--priority {priority}")));
        words
    }

    fn names(&self) -> Vec<String> {
        [&self.pools[..], &self.patterns].concat()
    }
}

impl Intent {
    pub fn kind(&self) -> OperationKind {
        match self {
            Self::Cordon(_) => OperationKind::Cordon,
            Self::Uncordon { .. } => OperationKind::Uncordon,
            Self::Migrate(_) | Self::Proposal(_) => OperationKind::Migrate,
            Self::Drain { .. } | Self::Rebalance => OperationKind::Drain,
            Self::Eviction { .. } => OperationKind::Surge,
            Self::Rollback(..) => OperationKind::Rollback,
            Self::AddPriorities(_) | Self::RemovePriorities(_) => OperationKind::Priorities,
            Self::Taint { .. } => OperationKind::Taint,
        }
    }

    /// How `history` shows it. An id is the hash of this text, so its spelling must never change.
    pub fn command(&self) -> String {
        let (verb, arguments) = match self {
            Self::Cordon(change) => ("cordon", change.arguments("--prioritize")),
            Self::Uncordon { pools } => ("uncordon", sorted(pools)),
            Self::Migrate(change) => ("migrate", change.arguments("--to")),
            Self::Proposal(change) => ("proposal", change.arguments("--to")),
            Self::Rebalance => (REBALANCE, Vec::new()),
            Self::Eviction { pod } => ("surge for the eviction of", vec![pod.clone()]),
            Self::Rollback(id, _) => ("rollback", vec![id.clone()]),
            Self::AddPriorities(rules) => ("priorities add", rules.arguments()),
            Self::RemovePriorities(rules) => ("priorities remove", rules.arguments()),
            Self::Taint { nodes, pools, selector, specs } => (
                "node taint",
                [selection_arguments(nodes, pools, selector), specs.clone()].concat(),
            ),
            Self::Drain { nodes, pools, selector } => {
                ("drain", selection_arguments(nodes, &sorted(pools), selector))
            }
        };
        [vec![verb.to_owned()], arguments].concat().join(" ")
    }

    /// Its id, unless that is taken. The same command run twice at once is thus one operation.
    pub fn id_stem(&self) -> String {
        let hash = fingerprint(&self.command());
        match self {
            Self::Rebalance => REBALANCE.into(),
            Self::Eviction { .. } => format!("{EVICTION}{hash:016x}"),
            _ => format!("{:08x}", (hash ^ (hash >> 32)) as u32),
        }
    }

    /// The command, as a record holds it.
    pub fn short_command(&self) -> String {
        let mut command = self.command();
        if command.len() > LONGEST_COMMAND {
            command.replace_range(command.floor_char_boundary(LONGEST_COMMAND).., "…");
        }
        command
    }

    /// The priority that it gives to pools or takes from them, unless that is the default.
    pub fn priority(&self) -> Option<i64> {
        let priority = match self {
            Self::Cordon(change) | Self::Migrate(change) => Some(change.priority),
            Self::AddPriorities(rules) | Self::RemovePriorities(rules) => rules.priority,
            _ => None,
        };
        priority.filter(|priority| *priority != DEFAULT_PRIORITY)
    }

    /// What it takes away. A later operation that raises one of these has reversed it.
    pub fn lowers(&self) -> Vec<String> {
        match self {
            Self::Cordon(change)
            | Self::Migrate(change)
            | Self::Proposal(change)
            | Self::Rollback(_, change) => change.from.clone(),
            Self::RemovePriorities(rules) => rules.names(),
            Self::Uncordon { .. } | Self::Drain { .. } | Self::AddPriorities(_) => Vec::new(),
            Self::Rebalance | Self::Eviction { .. } => Vec::new(),
            Self::Taint { specs, .. } => taint_keys(specs),
        }
    }

    /// What it gives. A later operation that lowers one of these has reversed it.
    pub fn raises(&self) -> Vec<String> {
        match self {
            Self::Cordon(change)
            | Self::Migrate(change)
            | Self::Proposal(change)
            | Self::Rollback(_, change) => change.to.clone(),
            Self::Uncordon { pools } => sorted(pools),
            Self::AddPriorities(rules) => rules.names(),
            Self::Drain { .. } | Self::RemovePriorities(_) => Vec::new(),
            Self::Rebalance | Self::Eviction { .. } => Vec::new(),
            // Any later edit of the same key may have reversed this one.
            Self::Taint { specs, .. } => taint_keys(specs),
        }
    }
}

fn selection_arguments(
    nodes: &[String],
    pools: &[String],
    selector: &Option<String>,
) -> Vec<String> {
    let mut words = nodes.to_vec();
    words.extend(pools.iter().map(|pool| format!("--pool {pool}")));
    words.extend(selector.iter().map(|selector| format!("-l '{selector}'")));
    words
}

fn taint_keys(specs: &[String]) -> Vec<String> {
    let keys = specs.iter().map(|spec| spec.trim_end_matches('-').split(['=', ':']).next());
    keys.map(|key| format!("taint:{}", key.unwrap_or_default())).collect()
}

fn sorted(names: &[String]) -> Vec<String> {
    let mut names = names.to_vec();
    names.sort();
    names.dedup();
    names
}
