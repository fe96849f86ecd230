//! Runs that would move pods at the same time, and so take turns.

use poolwright_harness::{Action, ControlPlane, Program, Proxy, Running, fixtures::*, poolwright};

use crate::{migrate::slow, on};

/// It holds its turn for as long as a test needs.
const SOAKING: &str = "drain old-0 --yes --soak 2m";
const SECOND: &str = "drain old-1 --yes --soak 0";

/// Two replicas with no budget on each of two nodes, and room for them on a third.
fn populate(plane: &ControlPlane) {
    plane.create_all(pool("old", 2));
    plane.create(slow(deployment("web", 4)));
    plane.settle();
    assert_eq!(plane.apps_on("old-0").len(), 2);
    plane.create(node("new-0", "new"));
}

fn soaking(program: Program) -> Running {
    let mut running = program.start();
    running.says("watching the canary");
    running
}

fn without_the_lease(plane: &ControlPlane) -> Proxy {
    plane.proxy(|request| match request.path.contains("/leases") {
        true => Action::Refuse(403),
        false => Action::Forward,
    })
}

fn evictions(proxy: &Proxy) -> usize {
    proxy.writes().iter().filter(|write| write.evicts().is_some()).count()
}

#[test]
fn a_run_says_whom_it_waits_for_changes_nothing_meanwhile_and_then_plans_again() {
    let plane = ControlPlane::lease();
    populate(&plane);
    let first = soaking(on(&plane, SOAKING));
    let proxy = plane.proxy(|_| Action::Forward);
    let [mut impatient, mut second] =
        [(); 2].map(|()| poolwright!(SECOND).on(&proxy.kubeconfig).start());
    for waiting in [&mut impatient, &mut second] {
        waiting.says("waiting for");
        assert!(waiting.stderr().contains("drain old-0"), "{}", waiting.stderr());
    }
    impatient.signal("INT");
    impatient.wait().exits(1).stderr_has("cancelled");
    assert_eq!(proxy.changes().len(), 0);

    // Only a new plan can know of this pod, which has to stop it.
    plane.create(pod("bare").with(serde_json::json!({ "spec": { "nodeName": "old-1" } })));
    first.signal("INT");
    first.wait().exits(1);
    let refused = second.wait().exits(3);
    assert!(refused.to_string().contains("bare-pod"), "{refused}");
    assert_eq!((proxy.changes().len(), plane.cordoned()), (0, vec!["old-0".into()]));
    let holder = plane.find(RUN_LEASE).map(|mut lease| lease["spec"]["holderIdentity"].take());
    assert_eq!(holder.unwrap_or_default().as_str().unwrap_or_default(), "");
}

#[test]
fn a_silent_holders_turn_expires_and_it_evicts_nothing_if_it_wakes() {
    let plane = ControlPlane::lease();
    populate(&plane);
    let (meter, proxy) = (plane.meter(), plane.proxy(|_| Action::Forward));
    let asleep = soaking(poolwright!("drain old-0 --yes --soak 5s").on(&proxy.kubeconfig));
    asleep.signal("STOP");
    let second = soaking(on(&plane, "drain old-1 --yes --soak 2s"));
    assert!(second.stderr().contains("waiting for"), "{}", second.stderr());

    // Its soak is long over, so only the lost turn can hold it back.
    asleep.signal("CONT");
    let woken = asleep.wait().exits(1).stderr_has("error[turn-lost]");
    assert_eq!(evictions(&proxy), 1, "{woken}");
    second.wait().exits(0);
    assert_eq!(meter.read().workloads["default/web"].fewest_available, 3);
}

#[test]
fn without_the_right_to_the_lease_a_run_neither_evicts_beside_another_nor_is_overlooked() {
    for (first_may, second_may) in [(true, false), (false, true), (false, false)] {
        let plane = ControlPlane::lease();
        populate(&plane);
        let proxy_for =
            |may| if may { plane.proxy(|_| Action::Forward) } else { without_the_lease(&plane) };
        let (first_proxy, second_proxy) = (proxy_for(first_may), proxy_for(second_may));
        let first = soaking(poolwright!(SOAKING).on(&first_proxy.kubeconfig));
        let mut second = poolwright!(SECOND).on(&second_proxy.kubeconfig).start();
        second.says("waiting for");
        assert_eq!(evictions(&second_proxy), 0, "{first_may} {second_may}");
        first.signal("INT");
        first.wait().exits(1);
        second.wait().exits(0);
        assert_eq!(plane.apps_on("old-1").len(), 0);
    }
}
