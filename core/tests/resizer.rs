//! The estimators, the delays and the back-off.
#![allow(clippy::unwrap_used)]

use poolwright_core::{
    Result,
    resizer::*,
    steps::{ResizePass, ResizeTarget, nodes_in_metrics},
};
use serde_json::{Value, from_value, json};

fn estimate(policy: Value, size: u32) -> Result<ResourceEstimate> {
    estimate_resources(&from_value(json!({ "policy": policy, "size": size })).unwrap())
}

fn pass(policy: Value, size: u32, cpu: &str) -> DecideResizeRequest {
    DecideResizeRequest::new(from_value(policy).unwrap(), size, with_cpu(cpu))
}

fn with_cpu(cpu: &str) -> ContainerResources {
    let amounts = json!({ "cpu": cpu, "memory": "1Gi", "nvidia.com/gpu": "1" });
    from_value(json!({ "requests": amounts, "limits": amounts })).unwrap()
}

#[test]
fn the_range_estimator_answers_as_addon_resizer_does() {
    for line in include_str!("vectors/resizer.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let (base, extra) = (&case["base"], &case["per_node"]);
        let policy = json!({
            "cpu": base["cpu"], "extra_cpu": extra["cpu"],
            "memory": base["memory"], "extra_memory": extra["memory"],
            "acceptance_offset": case["acceptance_offset"],
            "recommendation_offset": case["recommendation_offset"],
        });
        let current = json!({ "requests": case["requests"], "limits": case["limits"] });
        let request = json!({ "policy": policy, "size": case["nodes"], "current": current });
        let request: DecideResizeRequest = from_value(request).unwrap();
        let decision = json!(decide_resize(&request).unwrap());
        for range in ["acceptable", "recommended"] {
            assert_eq!(decision["estimate"][range], case[range], "{case}");
        }
        // Here addon-resizer writes for ever: the server rounds its value up to the current one.
        let new = json!({ "requests": case["new"], "limits": case["new"] });
        if from_value(new).is_ok_and(|new| request.current.holds(&new)) {
            assert_eq!(decision["action"], "keep", "{case}");
            continue;
        }
        assert_eq!(decision["action"], case["decision"], "{case}");
        assert_eq!(decision["write"]["requests"], case["new"], "{case}");
        assert_eq!(decision["write"]["limits"], case["new"], "{case}");
    }
}

#[test]
fn each_resource_scales_by_its_own_extra() {
    let policy = json!({
        "memory": "0", "extra_memory": "25Mi", "storage": "1Gi", "extra_storage": "1Gi", "threshold": 0,
    });
    let amounts = estimate(policy, 5).unwrap().recommended.lower;
    assert_eq!(json!(amounts), json!({ "memory": "125Mi", "ephemeral-storage": "6Gi" }));
}

#[test]
fn the_exponential_estimator_grows_in_steps() {
    let policy = json!({ "cpu": "0", "extra_cpu": "1", "estimator": "exponential" });
    for (size, step) in [(0, 16), (16, 16), (17, 24), (82, 121), (610, 913)] {
        assert_eq!(estimate(policy.clone(), size).unwrap().recommended.upper["cpu"].units(), step);
    }
    let huge = json!({ "memory": "1Ei", "extra_memory": "1Ei", "estimator": "exponential" });
    assert!(!estimate(huge, u32::MAX).unwrap().acceptable.upper["memory"].is_negative());
}

#[test]
fn a_threshold_compares_the_ratio_cut_to_two_decimals() {
    use ResizeAction::*;
    for (base, threshold, actual, action) in [
        ("1", 0, "999m", Up),
        ("1", 0, "1009m", Keep),
        ("1", 0, "1010m", Down),
        ("1", 5, "949m", Up),
        ("1", 5, "950m", Keep),
        ("1", 5, "1059m", Keep),
        ("1", 5, "1060m", Down),
        ("0", 5, "0", Keep),
        ("0", 5, "1m", Down),
        // What the server makes of 1.5m.
        ("1.5m", 0, "2m", Keep),
    ] {
        let request = pass(json!({ "cpu": base, "threshold": threshold }), 3, actual);
        assert_eq!(decide_resize(&request).unwrap().action, action, "{base} {threshold} {actual}");
    }
}

#[test]
fn a_delay_runs_from_the_last_change() {
    let policy =
        json!({ "cpu": "0", "extra_cpu": "1", "scale_up_delay": "1s", "scale_down_delay": "1m" });
    let mut request = pass(policy, 10, "1");
    request = request.now_ms(999);
    let early = decide_resize(&request).unwrap();
    assert_eq!((early.write, early.wait, early.wait_ms), (None, Some(ResizeWait::Delay), 1));
    request = request.now_ms(1000);
    let due = decide_resize(&request).unwrap();
    assert_eq!(json!(due.write), json!({ "requests": { "cpu": "9" }, "limits": { "cpu": "9" } }));
    request =
        DecideResizeRequest::new(request.policy, 2, with_cpu("9")).state(due.state).now_ms(31_000);
    assert_eq!(decide_resize(&request).unwrap().wait_ms, 30_000);
    request.size = 0;
    assert_eq!(decide_resize(&request).unwrap().wait, Some(ResizeWait::NoNodes));
}

#[test]
fn a_fight_is_slowed_down_to_one_write_an_hour() {
    let mut request = pass(json!({ "cpu": "2" }), 1, "1");
    let mut minutes = Vec::new();
    for minute in 0..200 {
        request.now_ms = minute * 60_000;
        let decision = decide_resize(&request).unwrap();
        minutes.extend(decision.write.map(|_| minute));
        request.state = decision.state;
    }
    assert_eq!(minutes, [0, 1, 3, 6, 11, 20, 37, 70, 131, 192]);
}

#[test]
fn a_write_whose_reply_was_lost_is_reported_and_not_sent_again() {
    let read = |cpu| {
        let containers = json!([{ "name": "main", "resources": with_cpu(cpu) }]);
        let deployment =
            json!({ "spec": { "template": { "spec": { "containers": containers } } } });
        ResizeTarget::find(&deployment, "main").unwrap()
    };
    for (cpu_after_conflict, writes_again, action, before) in [
        // Our own write.
        ("2", false, ResizeAction::Up, "1"),
        // Somebody else's: to another field, to an acceptable amount, and to too large a one.
        ("1", true, ResizeAction::Up, "1"),
        ("2100m", false, ResizeAction::Keep, "2100m"),
        ("5", true, ResizeAction::Down, "5"),
    ] {
        let mut pass = ResizePass::new(pass(json!({ "cpu": "2", "threshold": 10 }), 1, "0"));
        assert!(pass.decide(&read("1"), 0).unwrap().is_some());
        let write = pass.decide(&read(cpu_after_conflict), 1).unwrap();
        assert_eq!(write.is_some(), writes_again, "{cpu_after_conflict}");
        let outcome = pass.finish().unwrap();
        assert_eq!((outcome.decision.action, outcome.before), (action, with_cpu(before)));
    }
}

#[test]
fn requests_only_leaves_limits_alone() {
    let decide = |cpu| decide_resize(&pass(json!({ "cpu": cpu, "requests_only": true }), 1, "2"));
    assert_eq!(
        json!(decide("1").unwrap().write),
        json!({ "requests": { "cpu": "1" }, "limits": {} })
    );
    assert_eq!(decide("3").unwrap_err().code(), "request-above-limit");
}

#[test]
fn a_bad_policy_names_its_field() {
    for (policy, start) in [
        (json!({ "cpu": "1x" }), "cpu: "),
        (json!({ "memory": "Mi" }), "memory: "),
        (json!({ "cpu": "1", "extra_cpu": "-1" }), "extra_cpu: "),
        (json!({ "cpu": "1", "extra_memory": "1Mi" }), "extra_memory: "),
        (json!({ "cpu": "1", "acceptance_offset": 101 }), "acceptance_offset: "),
        (json!({ "cpu": "1", "acceptance_offset": 9 }), "acceptance_offset: "),
        (json!({ "cpu": "1", "recommendation_offset": -1 }), "recommendation_offset: "),
        (json!({ "cpu": "1", "threshold": 5, "estimator": "range" }), "threshold: "),
        (json!({ "cpu": "1", "min_cluster_size": 1 }), "min_cluster_size: "),
        (json!({ "cpu": "1", "scale_up_delay": "5" }), "scale_up_delay: "),
        (json!({}), "there is no resource"),
    ] {
        let error = estimate(policy, 1).unwrap_err();
        assert!(error.message().starts_with(start), "{error}");
    }
}

#[test]
fn a_nanny_configuration_overrides_flags_field_by_field() {
    let apply = |lines: &str| {
        let text = format!("apiVersion: nannyconfig/v1alpha1\nkind: NannyConfiguration\n{lines}");
        let policy = json!({ "cpu": "1", "extra_cpu": "2", "memory": "3", "extra_memory": "4" });
        apply_nanny_config(&from_value(json!({ "text": text, "policy": policy })).unwrap())
    };
    let new = apply("baseCPU: MISSING\ncpuPerNode: 0m\nbaseMemory: 9\nmemoryPerNode: '0'").unwrap();
    assert_eq!(
        json!([new.cpu, new.extra_cpu, new.memory, new.extra_memory]),
        json!(["1", "0m", "9", "4"])
    );
    for bad in ["baseCPU: lots", "baseCpu: 1m"] {
        assert_eq!(apply(bad).unwrap_err().position(), Some((3, 1)), "{bad}");
    }
}

#[test]
fn the_newest_usable_metric_counts_the_nodes() {
    let metrics = "etcd_object_counts{resource=\"nodes\"} 3\n\
                   apiserver_resource_objects{group=\"longhorn.io\",resource=\"nodes\"} 9\n\
                   apiserver_resource_objects{group=\"\",resource=\"nodes\"} -1\n\
                   apiserver_storage_objects{resource=\"nodes\"} 1.2e+03\n";
    assert_eq!((nodes_in_metrics(metrics), nodes_in_metrics("")), (Some(1200), None));
}

#[test]
fn an_amount_in_an_unlikely_unit_gets_a_warning() {
    let advice = |field: &str, amount: &str| {
        let mut policy = json!({ "cpu": "0", "memory": "0", "storage": "0" });
        policy[field] = amount.into();
        let findings = estimate(policy, 3).unwrap().findings;
        findings
            .into_iter()
            .filter_map(|finding| finding.help)
            .map(String::from)
            .collect::<String>()
    };
    for (field, amount, meant) in [
        ("memory", "40m", "40Mi"),
        ("memory", "512", "512Mi"),
        ("extra_memory", "4", "4Mi"),
        ("storage", "100m", "100Mi"),
        ("cpu", "100M", "100m"),
        ("cpu", "100", "100m"),
        ("extra_cpu", "5", "5m"),
    ] {
        assert_eq!(advice(field, amount), format!("did you mean `{meant}`?"));
    }
    for (field, amount) in [
        ("memory", "40M"),
        ("memory", "67108864"),
        ("memory", "1181116006400m"),
        ("extra_memory", "0"),
        ("cpu", "2"),
        ("extra_cpu", "0.005"),
    ] {
        assert_eq!(advice(field, amount), "", "{field} {amount}");
    }
}
