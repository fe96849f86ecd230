//! The guides, followed line by line in a shell. Only a cloud's commands and the user's own
//! script are stood in for, nobody is asked to confirm, and the soak is left out.

use std::{fs, path::Path};

use poolwright_harness::{
    Company, ControlPlane, Finished, NodeGroup, Program, fixtures::deployment, seeded, tool,
};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{BINARY, on, proposal::group_of};

const SHELL_FUNCTIONS: &str = r#"
    poolwright() {
        case "$*" in
        *--save-plan*) "$BINARY" "$@" --soak 0 ;;
        migrate* | drain* | rollback* | rebalance*) "$BINARY" "$@" --soak 0 --yes ;;
        *) "$BINARY" "$@" ;;
        esac
    }
"#;

/// Somebody in an empty folder, with a guide's commands yet to run.
struct Reader<'a> {
    plane: &'a ControlPlane,
    company: Option<&'a Company>,
    folder: TempDir,
    lines: std::vec::IntoIter<String>,
}

impl<'a> Reader<'a> {
    fn of(guide: &str, plane: &'a ControlPlane, company: Option<&'a Company>) -> Self {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../docs/guides/{guide}.md"));
        let text = fs::read_to_string(path).unwrap();
        let blocks = text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        let lines = Vec::from_iter(blocks.flat_map(str::lines).map(String::from)).into_iter();
        Self { plane, company, folder: TempDir::new().unwrap(), lines }
    }

    fn write(&self, name: &str, text: impl ToString) {
        fs::write(self.folder.path().join(name), text.to_string()).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    #[track_caller]
    fn run(&self, line: &str) -> Finished {
        let line = match line.strip_suffix(" ID") {
            Some(start) => format!("{start} {}", self.latest_operation()),
            None => line.into(),
        };
        let kubectl = tool("kubectl");
        let path =
            format!("{}:{}", kubectl.parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut shell = Program::new("sh").arg("-c").arg(format!("{SHELL_FUNCTIONS}{line}"));
        shell.0.current_dir(&self.folder).env("HOME", self.plane.folder()).env("PATH", path);
        let running = shell.env("BINARY", BINARY).on(self.plane.kubeconfig()).start();
        match self.company {
            Some(company) => company.see_through(running),
            None => running.wait(),
        }
        .exits(0)
    }

    fn latest_operation(&self) -> String {
        let status = on(self.plane, "status -o json").exits(0).json();
        status["operations"][0]["id"].as_str().unwrap().into()
    }

    /// Runs the commands up to the next that has `words` in it, and gives that one's output.
    #[track_caller]
    fn through(&mut self, words: &str) -> Finished {
        while let Some(line) = self.lines.next() {
            if !line.starts_with("gcloud ") && !line.starts_with("aws ") {
                let finished = self.run(&line);
                if line.contains(words) {
                    return finished;
                }
            }
        }
        panic!("the guide has no further command with {words:?}");
    }

    #[track_caller]
    fn end(self) {
        assert_eq!(Vec::from_iter(self.lines), [""; 0], "these were not run");
    }
}

fn monthly(plane: &ControlPlane) -> f64 {
    on(plane, "cost -o json").exits(0).json()["total_monthly"].as_f64().unwrap()
}

fn cut_the_bill(
    mut reader: Reader,
    region: &str,
    description: Value,
    on_platform: fn(NodeGroup) -> NodeGroup,
) -> Finished {
    let plane = reader.plane;
    let before = monthly(plane);
    reader.write("general.json", description);
    let proposal =
        reader.through("--save-plan").stdout_has("Create the pools").stdout_has("shop-nodes");
    assert!(!proposal.stdout.contains("settings-not-carried"), "{proposal}");

    let answer = reader.run("poolwright optimize general --describe general.json -o json").json();
    let machines = on(plane, "machines -o json --region").arg(region).exits(0).json();
    let pools = answer["pools"].as_array().unwrap().iter().filter(|pool| pool["is_new"] == true);
    let groups = pools.map(|pool| on_platform(group_of(pool, region, &machines["machines"])));
    let _autoscaler = plane.autoscaler(groups);
    let finished = reader.through("finish");
    reader.end();

    plane.cordoned().iter().for_each(|node| plane.delete(&format!("/api/v1/nodes/{node}")));
    let (saved, promised) = (before - monthly(plane), answer["monthly_saving"].as_f64().unwrap());
    assert!(promised > 0.0 && (saved - promised).abs() < 1.0, "promised {promised}, saved {saved}");
    finished
}

#[test]
fn cut_the_bill_on_gke() {
    let plane = ControlPlane::lease();
    let company = Company::start(&plane);
    // On the company's own type, whether anything is saved depends on where the scheduler put its pods.
    plane
        .kubectl("label --overwrite nodes general-a general-b general-c")
        .arg("node.kubernetes.io/instance-type=c2-standard-4")
        .exits(0);
    let description = json!({
        "name": "general",
        "config": { "machineType": "c2-standard-4", "serviceAccount": "shop-nodes@example-company.iam.gserviceaccount.com" },
        "autoscaling": { "enabled": true, "maxNodeCount": 3 },
    });
    let reader = Reader::of("cut-the-bill", &plane, Some(&company));
    cut_the_bill(reader, "us-central1", description, |group| group)
        .stdout_has("gcloud container node-pools delete general");
}

#[test]
fn cut_the_bill_on_eks() {
    let (plane, cloud) = (ControlPlane::lease(), &seeded::CLOUDS[1]);
    let dump = json!(cloud.dump(&[deployment("filler", 45)]))
        .to_string()
        .replace("\"old\"", "\"general\"");
    let dump: Vec<Value> = serde_json::from_str(&dump).unwrap();
    plane.create_all(
        dump.into_iter().filter(|object| object["kind"] == "Node").chain([deployment("web", 6)]),
    );
    plane.settle();
    let description = json!({ "nodegroup": {
        "nodegroupName": "general", "clusterName": "shop", "instanceTypes": ["m5.2xlarge"],
        "nodeRole": "arn:aws:iam::111122223333:role/shop-nodes", "subnets": ["subnet-1"],
        "scalingConfig": { "minSize": 0, "maxSize": 9 },
    }});
    let reader = Reader::of("cut-the-bill", &plane, None);
    cut_the_bill(reader, cloud.region, description, NodeGroup::on_eks)
        .stdout_has("aws eks delete-nodegroup");
}

#[test]
fn find_why_nodes_stay_and_upgrade_them() {
    let plane = ControlPlane::lease();
    let company = Company::start(&plane);
    let mut reader = Reader::of("why-nodes-stay", &plane, Some(&company));
    reader.through("blockers general").stdout_has("general-a");
    reader.through("--write-patches");
    reader.end();

    let mut reader = Reader::of("upgrade-nodes", &plane, Some(&company));
    reader.run("printf '#!/bin/sh\\necho $1 >> upgraded\\n' > upgrade.sh && chmod +x upgrade.sh");
    reader.through("--batch");
    assert_eq!(reader.read("upgraded"), "general-a\ngeneral-b\ngeneral-c\n");
    assert_eq!(plane.cordoned(), [""; 0]);
    reader.through("--ignore-daemonsets");
    assert_eq!(plane.cordoned(), ["general-b"]);
    reader.end();
}

#[test]
fn run_on_spot_and_review_in_ci() {
    let plane = ControlPlane::lease();
    let company = Company::start(&plane);
    // The company's Jobs end only once they are alone on their nodes, and here the data stays.
    plane.pods_of("export").iter().for_each(|pod| plane.finish_pod(pod, 0));
    let mut reader = Reader::of("run-on-spot", &plane, Some(&company));
    reader.through("--spot").stdout_has("stays-on-demand");
    reader.through("migrate");
    let on_spot = plane.apps_on("spot");
    assert!(on_spot.contains(&"ingress".into()) && !on_spot.contains(&"db".into()), "{on_spot:?}");
    reader.through("rollback");
    assert!(!plane.apps_on("spot").contains(&"ingress".into()));
    reader.through("rebalance").stdout_has("general-a");
    reader.end();

    let mut reader = Reader::of("review-in-ci", &plane, Some(&company));
    reader.write("values.yaml", "expanderPriorities: |-\n  10:\n    - .*general.*\n");
    reader.write("rendered.yaml", deployment("search", 2));
    reader.through("what-if").stdout_has("The cluster survives");
    reader.through("--save-plan");
    assert!(
        reader.read("values.yaml").contains("modern")
            && reader.read("plan.md").contains("It can run.")
    );
    assert_eq!(plane.cordoned(), [""; 0]);
    reader.through("apply plan.json");
    assert_eq!(plane.cordoned(), ["general-a", "general-b", "general-c"]);
    reader.end();
}
