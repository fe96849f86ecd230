//! A new pool is the old pool with another machine. `tests/run recipes` gives these to the real parsers.

use poolwright_core::optimize::OptimizeRequest;

use crate::*;

fn recipe(name: &str, fields: Value) -> String {
    let found = on_case(name, fields);
    assert!(!found.create.is_empty(), "{name}: {}", found.headline);
    found.create.join("\n")
}

fn node_pool(name: &str) -> Value {
    serde_yaml::from_str(&on_case(name, json!({})).create[0]).unwrap()
}

fn described(cloud: &str, emit: &str) -> Value {
    json!({ "descriptions": [text(&format!("described-{cloud}.json"))], "emit": emit })
}

#[test]
fn terraform_leaves_the_size_to_the_autoscaler() {
    assert_has(
        &recipe("eks-plain.json", json!({ "emit": "terraform" })),
        &["ignore_changes = [scaling_config[0].desired_size]"],
    );
    let spot = recipe(
        "aks-spot.json",
        json!({ "emit": "terraform", "pricing": { "prices": [text("aks-spot-prices.csv")] } }),
    );
    assert_has(
        &spot,
        &[
            r#""kubernetes.azure.com/scalesetpriority" = "spot""#,
            "scalesetpriority=spot:NoSchedule",
        ],
    );
}

#[test]
fn a_name_that_begins_with_a_dash_is_no_flag() {
    let dump = text("eks-plain.json").replace("\"old\"", "\"--all\"").parse().unwrap();
    let mut request = OptimizeRequest::default();
    request.command_line.plan_file = Some("-p.json".into());
    request.command_line.context = Some("-c".into());
    let found = json!(optimize(&dump, &request).unwrap()).to_string();
    assert_has(&found, &["--nodegroup-name=--all", "poolwright apply ./-p.json --context=-c"]);
    assert!(!found.contains("-name --all"), "{found}");
}

#[test]
fn ceilings_keep_the_old_capacity() {
    let [pool] = &on_case("ceiling-cut-gke.json", json!({})).pools[..] else { panic!() };
    assert!(vcpus(pool) * pool.max_nodes.unwrap() >= 720 && pool.min_nodes == Some(1), "{pool:?}");

    assert_eq!(node_pool("nodepool-settings-dropped.json")["spec"].get("limits"), None);
    let limited = text("nodepool-settings-dropped.json")
        .replace(r#""weight""#, r#""limits": {"cpu": "1000", "memory": "4000Gi"}, "weight""#);
    let found = optimize(&limited.parse().unwrap(), &request(json!({}))).unwrap();
    assert_has(&found.create[0], &["cpu: 1k", "memory: 4000Gi"]);
}

#[test]
fn a_node_pool_changes_only_its_machines() {
    let spec = &node_pool("nodepool-settings-dropped.json")["spec"];
    let list: Value = serde_json::from_str(&text("nodepool-settings-dropped.json")).unwrap();
    let mut old = list["items"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["kind"] == "NodePool")
        .unwrap()["spec"]
        .clone();
    old["template"]["spec"]["requirements"] = spec["template"]["spec"]["requirements"].clone();
    assert_eq!(*spec, old);
    assert!(spec["template"]["spec"]["requirements"][0]["values"].as_array().unwrap().len() > 1);

    let encrypted = node_pool("encryption-requirement.json").to_string();
    assert_has(&encrypted, &["encryption-in-transit-supported", "m6i.large"]);
    let upgraded = &node_pool("karpenter-v1beta1.json")["spec"];
    assert_eq!(
        upgraded["template"]["spec"]["nodeClassRef"],
        json!({ "group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default" })
    );
    assert_eq!(upgraded["template"]["spec"]["expireAfter"], "720h");
    assert_eq!(
        upgraded["disruption"],
        json!({ "consolidationPolicy": "WhenEmptyOrUnderutilized", "consolidateAfter": "0s" })
    );
    assert!(!node_pool("karpenter-initialized.json").to_string().contains("initialized"));
    assert_has(&node_pool("auto-mode.json").to_string(), &["eks.amazonaws.com", "\"m"]);
}

#[test]
fn identity_and_network_are_carried_over_on_every_cloud() {
    let gke = recipe("gke-identity-dropped.json", json!({}));
    assert_has(
        &gke,
        &[
            "--cluster c --location us-central1 --project p",
            "--service-account nodes@example",
            "auth/cloud-platform",
            "--tags allow-db",
        ],
    );
    assert_has(
        &gke,
        &[
            "cryptoKeys/k",
            "--enable-private-nodes",
            "--pod-ipv4-range pods-2",
            "UBUNTU_CONTAINERD",
            "--total-min-nodes 3",
        ],
    );
    let gke = recipe("ceiling-cut-gke.json", described("gke", "commands"));
    assert_has(
        &gke,
        &[
            "--no-enable-autoupgrade",
            "--node-labels team=web",
            "us-central1-a,us-central1-b",
            "--max-pods-per-node 64",
            "--disk-size 200",
        ],
    );

    let eks = recipe("eks-plain.json", described("eks", "commands"));
    assert_has(
        &eks,
        &[
            "--cluster-name shop",
            "role/shop-nodes",
            "subnet-0a subnet-0b subnet-0c",
            "BOTTLEROCKET_x86_64",
            "lt-0123",
            "minSize=3",
        ],
    );
    assert!(
        !eks.contains("--disk-size")
            && !eks.contains("nodegroup-name=")
            && !eks.contains("shop-old"),
        "{eks}"
    );
    assert_has(
        &recipe("eks-plain.json", described("eks", "terraform")),
        &["launch_template {", "max_unavailable_percentage = 25", "$${and}"],
    );

    let aks = recipe("aks-system-pool.json", described("aks", "commands"));
    assert_has(
        &aks,
        &[
            "--resource-group rg --cluster-name shop",
            "subnets/nodes",
            "subnets/pods",
            "AzureLinux",
            "--enable-fips-image",
            "--max-count 1000",
        ],
    );
}

#[test]
fn what_is_not_carried_over_is_named() {
    let lost = |found: Optimization| {
        found
            .findings
            .into_iter()
            .filter(|it| it.code == "settings-not-carried")
            .map(|it| it.message)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        lost(on_case("aks-system-pool.json", described("aks", "commands"))),
        ["the new pools do not get its linuxOsConfig.sysctls.vmMaxMapCount"]
    );
    assert_eq!(
        lost(on_case("ceiling-cut-gke.json", described("gke", "commands"))),
        ["the new pools do not get its config.kubeletConfig.cpuManagerPolicy"]
    );
    assert!(lost(on_case("eks-plain.json", described("eks", "commands"))).is_empty());
    let not_a_pool = request(json!({ "descriptions": ["{kind: Node, metadata: {name: a}}"] }));
    assert_eq!(
        optimize(&dump("eks-plain.json"), &not_a_pool).unwrap_err().code(),
        "missing-objects"
    );
}

#[test]
fn with_no_description_the_command_cannot_run_as_it_is() {
    assert_has(&recipe("gke-sandbox.json", json!({})), &["SERVICE_ACCOUNT", "POD_RANGE"]);
    assert_has(
        &recipe("eks-plain.json", json!({})),
        &["ROLE_ARN", "SUBNETS", "--region us-east-1"],
    );
    assert_has(
        &recipe("aks-system-pool.json", json!({})),
        &["SUBNET_ID", "--resource-group rg --cluster-name c"],
    );
}

#[test]
fn pools_with_different_identities_are_not_merged() {
    let pool = |name, account| json!({ "name": name, "config": { "machineType": "n2-standard-16", "serviceAccount": account }, "autoscaling": { "enabled": true } });
    let objects =
        cluster([vec![machine("pay-a")], running("pay", 2, "pay-a", &json!({}))].concat());
    let found = answer(
        objects,
        json!({ "descriptions": [json!([pool("main", "web"), pool("pay", "pay")]).to_string()] }),
    );
    assert!(found.pools.len() == 2 && found.pools.iter().all(|pool| pool.replaces.len() == 1));
}

#[test]
fn a_system_pool_stays_a_valid_one() {
    let found = on_case("aks-system-pool.json", json!({}));
    assert_has(&found.create[0], &["--mode System", "--node-count 2", "--min-count 2"]);
    let size = found.pools[0].machine_type.trim_start_matches(|c: char| !c.is_ascii_digit());
    assert!(size.starts_with('4'), "{size}");
}

#[test]
fn a_selected_label_is_given_or_the_pods_stay() {
    let sandbox = recipe("gke-sandbox.json", json!({}));
    assert!(
        sandbox.contains("--sandbox type=gvisor") && !sandbox.contains("--node-taints"),
        "{sandbox}"
    );
    let class = "cloud.google.com/compute-class=batch";
    assert_has(
        &recipe("gke-compute-class.json", json!({})),
        &[&format!("--node-labels {class}"), &format!("--node-taints {class}:NoSchedule")],
    );
    let unknown = text("gke-compute-class.json").replace("compute-class", "gke-novelty");
    assert_eq!(
        optimize(&unknown.parse().unwrap(), &request(json!({}))).unwrap().kept_nodes.len(),
        3
    );

    let found = on_case("eks-node-role.json", json!({}));
    assert_has(
        &found.create[0],
        &["--labels poolwright/worker=true", "key=dedicated,effect=NO_SCHEDULE"],
    );
    assert!(codes(&found.findings).contains(&"warning selects-pool".into()));
    assert_has(&recipe("aks-bare-taint.json", json!({})), &["dedicated=true:NoSchedule"]);
}

#[test]
fn an_eks_group_can_grow_from_zero_for_its_pods() {
    for name in ["ebs-one-group-per-zone.json", "eks-zone-spread.json"] {
        let found = on_case(name, json!({}));
        assert_eq!(found.create.len(), 3);
        for (command, zone) in found.create.iter().zip(["a", "b", "c"]) {
            let subnet = format!("SUBNET_IN_US_EAST_1{}", zone.to_uppercase());
            assert_has(
                command,
                &[&subnet, &format!("label/topology.ebs.csi.aws.com/zone=us-east-1{zone}")],
            );
        }
    }
    assert_eq!(on_case("eks-zone-spread.json", json!({ "emit": "karpenter" })).create.len(), 1);
    assert_has(
        &recipe("eks-ephemeral.json", json!({})),
        &["node-template/resources/ephemeral-storage=8"],
    );
}

#[test]
fn the_commands_lead_to_the_same_cluster() {
    let mut request = OptimizeRequest::default().headroom(20.0);
    request.command_line.context = Some("my prod".into());
    request.command_line.kubeconfig = Some("/tmp/config".into());
    let found = optimize(&dump("karpenter-initialized.json"), &request).unwrap();
    assert_has(
        &found.migrate[0],
        &["poolwright optimize old --headroom 20", "--save-plan plan.json"],
    );
    assert_eq!((found.migrate.len(), found.finish.len()), (2, 1));
    for command in found.migrate.iter().chain(&found.finish) {
        assert_has(command, &["--kubeconfig /tmp/config --context 'my prod'"]);
    }
}
