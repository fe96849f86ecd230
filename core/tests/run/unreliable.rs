//! Whatever the delays and the order of events and replies, a run keeps its promises.

use crate::{app, budgeted, cluster::*, network::Network, objects::*, spot, stateful, unready};

const SEEDS: u64 = 40;

fn busy_cluster(seed: u64) -> Cluster {
    let mut bystanders = [unready(app("crashing", 1)), unready(app("pending", 1))].concat();
    bystanders[0]["spec"]["nodeName"] = "new-0".into();
    bystanders[3]["spec"] = json!({ "nodeSelector": { POOL_LABEL: "none" } });
    let apps = [budgeted("api", 4, 2), budgeted("shut", 2, 0), app("solo", 1), app("web", 3)];
    let mut cluster = Cluster::with_target([apps.concat(), stateful("db", 3), bystanders].concat());
    cluster.network = Network::unreliable(seed);
    cluster
}

fn assert_nothing_was_lost(cluster: &Cluster, seed: u64) {
    for (app, fewest) in [("api", 2), ("db", 2), ("shut", 2), ("solo", 1), ("web", 2)] {
        assert!(cluster.fewest_ready[app] >= fewest, "seed {seed}: {:?}", cluster.fewest_ready);
    }
    assert!(!cluster.all("Pod").iter().any(is_released), "seed {seed}");
}

#[test]
fn a_migration_that_is_killed_or_cancelled_at_any_time_is_finished_and_rolled_back_without_harm() {
    let options = || json!({ "soak": "2s", "max_unavailable": "100%" });
    for seed in 0..SEEDS {
        let mut cluster = busy_cluster(seed);
        let stop_at = std::time::Duration::from_millis(fastrand::Rng::with_seed(seed).u64(..9000));
        cluster.start(options()).until(|it| it.now >= stop_at);
        if seed % 2 == 0 {
            cluster.cancel();
            assert_nothing_was_lost(&cluster, seed);
        }
        let done = cluster.start(options()).finish();
        assert_eq!(done.map(drop), Ok(()), "seed {seed}");
        assert!(cluster.pods_on("old").is_empty(), "seed {seed}");
        assert_eq!(
            cluster.pods_on("new").iter().filter(|pod| is_ready(pod)).count(),
            13,
            "seed {seed}"
        );
        assert_nothing_was_lost(&cluster, seed);

        let done = cluster.start_rollback(options()).unwrap().finish();
        assert_eq!(done.map(|done| done.stayed), Ok(Vec::new()), "seed {seed}");
        assert_eq!(
            (cluster.pods_on("old").len(), cluster.pods_on("new").len()),
            (13, 1),
            "seed {seed}"
        );
        assert_nothing_was_lost(&cluster, seed);
        assert!(cluster.checkpoints.is_empty(), "seed {seed}");
    }
}

#[test]
fn no_pod_lands_on_spot_though_the_run_is_killed_and_replacements_are_deleted() {
    let options = || json!({ "soak": "0", "max_unavailable": "100%" });
    for seed in 0..SEEDS {
        let mut cluster = busy_cluster(seed);
        cluster.put(spot("cheap-0", "cheap"));
        let moved = fastrand::Rng::with_seed(seed).usize(2..=14);
        cluster.start(options()).until(|it| it.pods_on("new").len() >= moved);
        let starting =
            cluster.pods_on("new").into_iter().filter(|pod| pod["status"]["phase"] == "Pending");
        for pod in starting {
            cluster.replace(pod["metadata"]["name"].as_str().unwrap());
        }
        if seed % 2 == 0 {
            cluster.start(options());
        }
        assert_eq!(cluster.finish().map(drop), Ok(()), "seed {seed}");
        assert_eq!(cluster.pods_on("cheap"), [Value::Null; 0], "seed {seed}");
        assert_nothing_was_lost(&cluster, seed);
    }
}

#[test]
fn a_broken_target_never_costs_more_than_the_canary() {
    for seed in 0..SEEDS {
        let mut cluster = busy_cluster(seed);
        cluster.on_target = OnTarget::CrashesAfter(seconds(3));
        let error = cluster.start(json!({})).finish().unwrap_err();
        assert_eq!(
            (error.code(), cluster.pods_on("old").len()),
            ("replacement-unhealthy", 12),
            "seed {seed}"
        );
        assert_nothing_was_lost(&cluster, seed);
    }
}
