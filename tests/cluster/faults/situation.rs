//! The situations that a migration must come through, and the cluster of each.

use std::time::Duration;

use poolwright_harness::{
    Api, Autoscaler, CRASH_AFTER_MS, CRASH_LOOP, NodeGroup, READY_AFTER_MS, fixtures::*,
};
use serde_json::json;

use super::{
    kill::Phase,
    others::{create_bystanders, vanishing_node},
};

/// How many pods each cluster runs.
pub const PODS: usize = 7;
/// How many nodes they need. A plan gives no such number for a pool that has no node to go by.
pub const NODES_NEEDED: usize = 2;
const BOOT_TIME: Duration = Duration::from_secs(1);
const SCAN_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Situation {
    StockOut,
    CrashOnStart,
    CrashAfterReady,
    SlowBoot,
    /// A migration has finished, and the opposite one follows with no undo.
    MigrateBack,
    /// A migration has finished, and is rolled back.
    Rollback,
    /// Pods crash on the target, and the migration has `--on-failure rollback`.
    RollbackOnFailure,
}

pub const SITUATIONS: [Situation; 7] = [
    Situation::StockOut,
    Situation::CrashOnStart,
    Situation::CrashAfterReady,
    Situation::SlowBoot,
    Situation::MigrateBack,
    Situation::Rollback,
    Situation::RollbackOnFailure,
];

/// What the user does after the kill.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Recovery {
    Rerun,
    Undo,
    Rollback,
}

#[derive(Clone, Copy, Debug)]
pub struct Script {
    pub situation: Situation,
    pub kill_in: Phase,
    pub recovery: Recovery,
}

impl Situation {
    /// Successive laps go through the phases, and give each phase each recovery in turn.
    pub fn script(self, lap: usize) -> Script {
        let phases = self.phases();
        let index = lap % phases.len();
        let recoveries = [Recovery::Rerun, Recovery::Rollback, Recovery::Undo];
        let recovery = recoveries[(index + lap / phases.len()) % recoveries.len()];
        Script { situation: self, kill_in: phases[index], recovery }
    }

    /// The phases that its run reaches. The first ones differ, so that one lap has seven.
    fn phases(self) -> &'static [Phase] {
        use Phase::*;
        match self {
            Self::StockOut => &[Reserve, Steer],
            Self::CrashOnStart => &[Canary, Cordon, Steer],
            Self::CrashAfterReady => &[Soak, Canary, Cordon, Steer],
            Self::SlowBoot => &[Verify, Reserve, Move, Soak, Canary, Cordon, Steer],
            Self::MigrateBack => &[Steer, Move, Verify, Cordon, Canary, Soak],
            Self::Rollback => &[Move, Steer, Cordon, Canary, Soak, Verify],
            Self::RollbackOnFailure => &[Cordon, RollbackOnFailure, Canary, RollbackOnFailure],
        }
    }

    pub fn has_broken_target(self) -> bool {
        matches!(self, Self::CrashOnStart | Self::CrashAfterReady | Self::RollbackOnFailure)
    }

    pub fn follows_a_migration(self) -> bool {
        matches!(self, Self::MigrateBack | Self::Rollback)
    }

    /// Runs the pods on the pool `old`, and sets up the pool `new`.
    pub fn populate(self, api: &Api) -> Option<Autoscaler> {
        api.create_all(pool("old", 2).chain([vanishing_node()]));
        // The single replica goes last, and starts slowly enough for a kill to find it starting.
        let apps = [("web", 4, "60"), ("plain", 2, "60"), ("solo", 1, "400")];
        api.create_all(apps.map(|(name, replicas, ready_after)| {
            labelled(
                requesting(deployment(name, replicas), "900m", "64Mi"),
                READY_AFTER_MS,
                ready_after,
            )
        }));
        api.create(budget("web", json!({ "maxUnavailable": 2 })));
        create_bystanders(api);
        api.settle();

        let autoscaler =
            |target| api.autoscaler_scanning(SCAN_INTERVAL, [NodeGroup::new("old"), target]);
        let labels = match self {
            Self::StockOut => return Some(autoscaler(NodeGroup::new("new").stocked_out())),
            Self::SlowBoot => return Some(autoscaler(NodeGroup::new("new").boot_time(BOOT_TIME))),
            Self::CrashOnStart | Self::RollbackOnFailure => json!({ CRASH_LOOP: "" }),
            Self::CrashAfterReady => json!({ CRASH_AFTER_MS: "2500" }),
            Self::MigrateBack | Self::Rollback => json!({}),
        };
        let patch = json!({ "metadata": { "labels": labels } });
        api.create_all(pool("new", 2).map(|node| node.with(patch.clone())));
        None
    }
}
