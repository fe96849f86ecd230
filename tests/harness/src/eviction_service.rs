//! What a cluster gives poolwright's eviction webhook: a certificate, a registration, and a Service
//! that spreads connections over its replicas.

use std::{
    fs, io,
    net::{Shutdown, TcpStream},
    path::PathBuf,
    thread,
};

use k8s_openapi::ByteString;
use serde_json::{Value, json};
use tokio::{net::TcpListener, task::JoinHandle};

use crate::{Api, ControlPlane, certificates::Authority, free_port, plane::client};

/// The surroundings of some replicas, which the test starts itself.
pub struct EvictionService {
    api: Api,
    authority: Authority,
    folder: tempfile::TempDir,
    ports: Vec<u16>,
    url: String,
    task: JoinHandle<()>,
}

impl Drop for EvictionService {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl ControlPlane {
    /// Registers a webhook on every eviction, which fails open as the chart's does.
    pub fn eviction_service(&self, replicas: usize) -> EvictionService {
        let ports: Vec<_> = (0..replicas).map(|_| free_port()).collect();
        let listener = self.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let mut service = EvictionService {
            api: Api::clone(self),
            authority: Authority::new(),
            folder: tempfile::tempdir().unwrap(),
            url: format!("https://{}", listener.local_addr().unwrap()),
            task: self.runtime.spawn(balance(listener, ports.clone())),
            ports,
        };
        service.renew_certificate();
        self.create(json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "ValidatingWebhookConfiguration",
            "metadata": { "name": "poolwright" },
            "webhooks": [{
                "name": "surge.evictions.poolwright",
                "clientConfig": { "url": format!("{}/evictions", service.url), "caBundle": service.bundle() },
                "rules": [{ "apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods/eviction"] }],
                "failurePolicy": "Ignore",
                "timeoutSeconds": 5,
                "sideEffects": "NoneOnDryRun",
                "admissionReviewVersions": ["v1"],
            }],
        }));
        service
    }
}

impl EvictionService {
    /// The `eviction_webhook` of one replica's configuration.
    pub fn config(&self, replica: usize, max_wait: &str) -> Value {
        json!({
            "listen": format!("127.0.0.1:{}", self.ports[replica]),
            "tls_cert_file": self.file("tls.crt"),
            "tls_key_file": self.file("tls.key"),
            "max_wait": max_wait,
        })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Replaces the files with a pair from another authority. The API server is not told.
    pub fn renew_certificate(&mut self) {
        self.authority = Authority::new();
        let (certificate, key) = self.authority.serving_pair("127.0.0.1");
        fs::write(self.file("tls.crt"), certificate).unwrap();
        fs::write(self.file("tls.key"), key).unwrap();
    }

    /// A client of the first replica, which trusts only the present authority.
    pub fn direct(&self) -> Api {
        let server = format!("https://127.0.0.1:{}", self.ports[0]);
        let config = json!({
            "current-context": "test",
            "contexts": [{ "name": "test", "context": { "cluster": "test" } }],
            "clusters": [{ "name": "test", "cluster": { "server": server, "certificate-authority-data": self.bundle() } }],
        });
        Api { client: self.api.block_on(client(config)), ..self.api.clone() }
    }

    fn bundle(&self) -> ByteString {
        ByteString(self.authority.pem().into())
    }
}

/// The AdmissionReview that the API server sends for the eviction of this pod.
pub fn eviction_review(namespace: &str, name: &str) -> Value {
    json!({
        "apiVersion": "admission.k8s.io/v1",
        "kind": "AdmissionReview",
        "request": {
            "uid": "0c9a8d74-9cb7-44dd-b98e-09fd62def2f4",
            "kind": { "group": "policy", "version": "v1", "kind": "Eviction" },
            "resource": { "group": "", "version": "v1", "resource": "pods" },
            "subResource": "eviction",
            "namespace": namespace,
            "name": name,
            "operation": "CREATE",
            "userInfo": { "username": "admin", "groups": ["system:masters", "system:authenticated"] },
            "object": { "apiVersion": "policy/v1", "kind": "Eviction", "metadata": { "namespace": namespace, "name": name } },
        },
    })
}

/// Gives each connection to the next replica that takes it.
async fn balance(listener: TcpListener, mut ports: Vec<u16>) {
    while let Ok((caller, _)) = listener.accept().await {
        ports.rotate_left(1);
        let replica = ports.iter().find_map(|port| TcpStream::connect(("127.0.0.1", *port)).ok());
        let Some(replica) = replica else { continue };
        let caller = caller.into_std().unwrap();
        caller.set_nonblocking(false).unwrap();
        for (from, to) in [(&caller, &replica), (&replica, &caller)] {
            let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
            thread::spawn(move || {
                let _ = to.set_nodelay(true).and_then(|()| io::copy(&mut from, &mut to));
                let _ = to.shutdown(Shutdown::Both);
            });
        }
    }
}
