//! A mesh's sidecar injector: a real admission webhook that fails closed.
//!
//! The API server calls it through its Service, and it answers only while one of that Service's
//! pods is Ready. So without a backend, no pod can be created in the namespaces that it covers.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use bytes::Bytes;
use http::{Method, Response, header::CONTENT_TYPE};
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use k8s_openapi::ByteString;
use serde_json::{Value, json};
use tokio::{
    net::TcpListener,
    task::{JoinHandle, JoinSet},
};

use crate::{
    Api, ControlPlane,
    fixtures::{self, With, within},
    free_port, items,
    observe::{is_ready, text},
    wait_until,
};

/// A pod with this label set to `true` gets the sidecar.
pub(crate) const INJECT_LABEL: &str = "sidecar.istio.io/inject";
/// The sidecar's emptyDir volumes, which hold nothing worth keeping.
pub(crate) const SIDECAR_VOLUMES: [&str; 3] = ["workload-socket", "istio-envoy", "istio-data"];

/// A running webhook.
pub struct Webhook {
    backend: Arc<Backend>,
    task: JoinHandle<()>,
}

impl Webhook {
    /// How many pods could not be created, because no backend was Ready.
    pub fn refusals(&self) -> usize {
        self.backend.refusals.load(Ordering::SeqCst)
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl ControlPlane {
    /// Makes the pods with `app=NAME` in `namespace` the backends of a webhook on the creation of
    /// every pod outside the `exempt` namespaces. One of them must be Ready already.
    pub fn webhook(&self, namespace: &str, name: &str, exempt: &[&str]) -> Webhook {
        let port = free_port();
        let ports = json!({ "spec": { "ports": [{ "port": port }] } });
        let service = self.create(within(fixtures::service(name), namespace).with(ports));
        let address = (text(&service["spec"]["clusterIP"]), port);
        let listener = self.block_on(TcpListener::bind(address)).unwrap();
        let acceptor = self.authority.acceptor(&format!("{name}.{namespace}.svc"), false);
        let backend = Arc::new(Backend {
            api: Api::clone(self),
            pods: format!("/api/v1/namespaces/{namespace}/pods?labelSelector=app%3D{name}"),
            refusals: AtomicUsize::new(0),
        });
        let served = Arc::clone(&backend);
        let task = self.runtime.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                let (handshake, backend) = (acceptor.accept(socket), Arc::clone(&served));
                let service = service_fn(move |request| Arc::clone(&backend).review(request));
                connections.spawn(async move {
                    let Ok(stream) = handshake.await else { return };
                    let _ =
                        http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
                });
            }
        });

        let exempt = [exempt, &["kube-system"]].concat();
        let scope =
            json!({ "key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": exempt });
        self.create(json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "MutatingWebhookConfiguration",
            "metadata": { "name": name },
            "webhooks": [{
                "name": "sidecar-injector.mesh.test",
                "clientConfig": {
                    "service": { "namespace": namespace, "name": name, "port": port },
                    "caBundle": ByteString(self.authority.pem().into()),
                },
                "rules": [{ "apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"] }],
                "namespaceSelector": { "matchExpressions": [scope] },
                "failurePolicy": "Fail",
                "sideEffects": "None",
                "admissionReviewVersions": ["v1"],
            }],
        }));
        let probe = fixtures::pod("probe")
            .with(json!({ "metadata": { "labels": { INJECT_LABEL: "true" } } }));
        wait_until("the API server calls the webhook", || {
            let created =
                self.try_send("POST", "/api/v1/namespaces/default/pods?dryRun=All", &probe);
            created.is_ok_and(|pod| items(&pod["spec"]["containers"]).len() == 2)
        });
        Webhook { backend, task }
    }
}

struct Backend {
    api: Api,
    /// The URL of its pods.
    pods: String,
    refusals: AtomicUsize,
}

impl Backend {
    async fn review(
        self: Arc<Self>,
        request: http::Request<Incoming>,
    ) -> io::Result<Response<Full<Bytes>>> {
        let body = request.into_body().collect().await.map_err(io::Error::other)?.to_bytes();
        let mut review: Value = serde_json::from_slice(&body)?;
        let pods =
            self.api.send(Method::GET, &self.pods, &Value::Null).await.map_err(io::Error::other)?;
        if !items(&pods["items"]).iter().any(is_ready) {
            self.refusals.fetch_add(1, Ordering::SeqCst);
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
        let request = review["request"].take();
        review["response"] = json!({ "uid": request["uid"], "allowed": true });
        if request["object"]["metadata"]["labels"][INJECT_LABEL] == "true" {
            review["response"]["patchType"] = "JSONPatch".into();
            review["response"]["patch"] =
                json!(ByteString(injection(&request["object"]).to_string().into()));
        }
        Ok(Response::builder()
            .header(CONTENT_TYPE, "application/json")
            .body(review.to_string().into())
            .unwrap())
    }
}

/// The JSON patch that gives a pod its sidecar.
fn injection(pod: &Value) -> Value {
    let mounts = SIDECAR_VOLUMES
        .map(|name| json!({ "name": name, "mountPath": format!("/var/run/{name}") }));
    let sidecar = json!({
        "name": "istio-proxy", "image": "proxyv2", "volumeMounts": mounts,
        "resources": { "requests": { "cpu": "100m", "memory": "128Mi" }, "limits": { "cpu": "2", "memory": "1Gi" } },
    });
    let mut volumes = items(&pod["spec"]["volumes"]).to_vec();
    volumes.extend(SIDECAR_VOLUMES.map(|name| json!({ "name": name, "emptyDir": {} })));
    let status = json!({ "containers": ["istio-proxy"], "volumes": SIDECAR_VOLUMES }).to_string();
    let annotations =
        pod["metadata"]["annotations"].clone().with(json!({ "sidecar.istio.io/status": status }));
    json!([
        { "op": "add", "path": "/spec/containers/-", "value": sidecar },
        { "op": "add", "path": "/spec/volumes", "value": volumes },
        { "op": "add", "path": "/metadata/annotations", "value": annotations },
    ])
}
