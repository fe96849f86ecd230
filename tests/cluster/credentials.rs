//! Client certificates from a credential plugin, under a command that outlives them.

use std::{
    fs,
    path::Path,
    time::{Duration, SystemTime},
};

use poolwright_harness::{ControlPlane, Running, fixtures::With, poolwright, wait_until};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::annotator::{owned, value};

const API_VERSION: &str = "client.authentication.k8s.io/v1";
const SHORT: Duration = Duration::from_secs(5);
const LONG: Duration = Duration::from_secs(3600);

/// A plugin that prints what the test last gave it, and counts its runs.
struct Plugin(TempDir);

impl Plugin {
    fn new(status: Value) -> Self {
        let plugin = Self(tempfile::tempdir().unwrap());
        plugin.hand_out(status);
        plugin
    }

    fn hand_out(&self, status: Value) {
        let credential =
            json!({ "apiVersion": API_VERSION, "kind": "ExecCredential", "status": status });
        let draft = self.0.path().join("draft");
        fs::write(&draft, credential.to_string()).unwrap();
        fs::rename(draft, self.0.path().join("credential")).unwrap();
    }

    fn user(&self) -> Value {
        let arguments = json!(["-c", r#"echo >> "$0/runs"; cat "$0/credential""#, self.0.path()]);
        json!({ "exec": { "apiVersion": API_VERSION, "command": "sh", "args": arguments, "interactiveMode": "Never" } })
    }

    fn runs(&self) -> usize {
        fs::read(self.0.path().join("runs")).unwrap().len()
    }
}

/// Starts the annotator, with watches that are opened again every two seconds.
fn annotator(plane: &ControlPlane, kubeconfig: &Path) -> Running {
    let running = poolwright!("annotate --watch --request-timeout 2s").on(kubeconfig).start();
    annotates(plane, "first", 1);
    running
}

fn annotates(plane: &ControlPlane, prefix: &str, count: usize) {
    let names: Vec<_> = (0..count).map(|index| format!("{prefix}-{index}")).collect();
    plane.create_all(names.iter().map(|name| owned("default", name, "App")));
    wait_until("the pods are annotated", || {
        names.iter().all(|name| value(plane, "default", name) == "true")
    });
}

/// Checks that the annotator works on after `end`, with one renewal for all of its requests.
fn renews_once(plane: &ControlPlane, plugin: &Plugin, kubeconfig: &Path, end: SystemTime) {
    let running = annotator(plane, kubeconfig);
    let runs_for_one_client = plugin.runs();
    plugin.hand_out(plane.client_certificate(end + LONG));
    wait_until("the plugin runs again", || plugin.runs() > runs_for_one_client);
    annotates(plane, "later", 20);
    assert_eq!(plugin.runs(), 2 * runs_for_one_client);
    running.signal("TERM");
    running.wait().exits(0);
}

#[test]
fn a_certificate_is_renewed_at_its_stated_expiry() {
    let plane = ControlPlane::lease();
    let end = SystemTime::now() + SHORT;
    let stated = json!({ "expirationTimestamp": jiff::Timestamp::try_from(end).unwrap() });
    // The server goes on accepting it, so only the stated expiry can cause the renewal.
    let plugin = Plugin::new(plane.client_certificate(end + LONG).with(stated));
    renews_once(&plane, &plugin, &plane.kubeconfig_as(plugin.user()), end);
}

#[test]
fn a_certificate_is_renewed_on_a_401() {
    let plane = ControlPlane::lease();
    let end = SystemTime::now() + SHORT;
    let plugin = Plugin::new(plane.client_certificate(end));
    renews_once(&plane, &plugin, &plane.kubeconfig_as(plugin.user()), end);
}

#[test]
fn a_certificate_is_renewed_when_the_handshake_fails() {
    let plane = ControlPlane::lease();
    let end = SystemTime::now() + SHORT;
    let plugin = Plugin::new(plane.client_certificate(end));
    let proxy = plane.tls_proxy(plugin.user());
    renews_once(&plane, &plugin, &proxy.kubeconfig, end);
}

#[test]
fn a_failed_renewal_is_tried_again_and_quotes_no_key() {
    let plane = ControlPlane::lease();
    let good = plane.client_certificate(SystemTime::now() + LONG);
    let expiry = jiff::Timestamp::try_from(SystemTime::now() + SHORT).unwrap();
    let plugin = Plugin::new(good.clone().with(json!({ "expirationTimestamp": expiry })));
    let running = annotator(&plane, &plane.kubeconfig_as(plugin.user()));

    // The PEM parser's own message would quote this line, as a list of bytes.
    let key = good["clientKeyData"].as_str().unwrap().replace("\r\n", " ") + "x";
    plugin.hand_out(good.clone().with(json!({ "clientKeyData": key })));
    wait_until("the renewal fails", || running.stderr().contains("cannot renew"));
    let runs = plugin.runs();
    plugin.hand_out(good);
    wait_until("the plugin runs again", || plugin.runs() > runs);
    annotates(&plane, "later", 1);

    let log = running.stderr();
    for warning in log.lines().filter(|line| line.contains("cannot renew")) {
        assert!(warning.ends_with("the client certificate or its key is not valid PEM"), "{log}");
    }
    assert!(!log.contains("PRIVATE KEY"), "{log}");
}

#[test]
fn a_token_without_an_expiry_is_asked_for_only_at_the_start() {
    let plane = ControlPlane::lease();
    let plugin = Plugin::new(json!({ "token": plane.admin_token }));
    let _running = annotator(&plane, &plane.kubeconfig_as(plugin.user()));
    let runs = plugin.runs();
    annotates(&plane, "later", 5);
    assert_eq!(plugin.runs(), runs);
}
