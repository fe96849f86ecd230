//! Starting and sharing control planes.

use std::{
    fs,
    ops::Deref,
    path::{Path, PathBuf},
    sync::Mutex,
};

use kube::config::{KubeConfigOptions, Kubeconfig};
use ring::signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair, KeyPair};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::{
    Api, admission_policies, certificates::Authority, free_port, kubelet, process::Process,
    wait_until,
};

/// With no metrics to go by, the HPA controller only enforces each autoscaler's bounds.
const CONTROLLER_FLAGS: &str = "--horizontal-pod-autoscaler-sync-period=1s --controllers=deployment,\
    replicaset,statefulset,daemonset,job,cronjob,horizontalpodautoscaling,disruption,garbagecollector";
/// On loopback, so that the API server can call a webhook through its Service.
const SERVICE_RANGE: &str = "127.1.0.0/24";

/// A running control plane. It dereferences to the administrator's [`Api`].
pub struct ControlPlane {
    api: Api,
    pub(crate) url: String,
    pub admin_token: String,
    pub(crate) authority: Authority,
    folder: PathBuf,
    server_arguments: Vec<String>,
    _runtime: Runtime,
    server: Mutex<Option<Process>>,
    _others: Vec<Process>,
}

impl ControlPlane {
    /// An empty control plane for one test's sole use. Planes are wiped and used again, because
    /// starting one takes seconds.
    pub fn lease() -> Lease {
        let idle = IDLE.lock().unwrap().pop();
        Lease(Some(idle.unwrap_or_else(Self::start)))
    }

    /// A new control plane, for work that would spoil a shared one, such as a restart.
    pub fn start() -> Self {
        let mut plane = Self::start_bare();
        let common = format!(
            "--kubeconfig={} --leader-elect=false --secure-port=0 --kube-api-qps=500 --kube-api-burst=1000",
            plane.kubeconfig().display()
        );
        let controllers = format!("{common} {CONTROLLER_FLAGS}");
        plane._others.insert(0, Process::start("kube-scheduler", &flags(&common), &plane.folder));
        plane._others.insert(
            0,
            Process::start("kube-controller-manager", &flags(&controllers), &plane.folder),
        );
        plane.api.runtime.spawn(kubelet::run(plane.api.clone()));
        plane
    }

    /// Only etcd and the API server: objects stay exactly as they are written.
    pub fn start_bare() -> Self {
        Self::start_bare_with("")
    }

    /// A bare control plane whose API server also takes `server_flags`.
    pub fn start_bare_with(server_flags: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("poolwright-plane-").tempdir().unwrap().keep();
        let owner = Process::owning(&folder);
        let admin_token: String = std::iter::repeat_with(fastrand::alphanumeric).take(32).collect();
        fs::write(folder.join("tokens"), format!("{admin_token},admin,1,system:masters\n"))
            .unwrap();
        write_account_keys(&folder);
        let authority = Authority::new();
        fs::write(folder.join("clients.crt"), authority.pem()).unwrap();

        let [store, peer] = [(); 2].map(|()| format!("http://127.0.0.1:{}", free_port()));
        let (at, port) = (folder.display(), free_port());
        let etcd = format!(
            "--data-dir={at}/etcd --unsafe-no-fsync --listen-client-urls={store} \
             --advertise-client-urls={store} --listen-peer-urls={peer}"
        );
        let policy_flags = admission_policies::server_flags();
        let server_arguments = flags(&format!(
            "--etcd-servers={store} --cert-dir={at} --bind-address=127.0.0.1 --secure-port={port} \
             --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --authorization-mode=RBAC \
             --client-ca-file={at}/clients.crt \
             --token-auth-file={at}/tokens --service-account-issuer=https://localhost \
             --service-account-key-file={at}/accounts.pub --service-cluster-ip-range={SERVICE_RANGE} \
             --service-account-signing-key-file={at}/accounts.key --delete-collection-workers=8 \
             --disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection \
             {policy_flags} {server_flags}"
        ));
        let etcd = Process::start("etcd", &flags(&etcd), &folder);
        let server = Process::start("kube-apiserver", &server_arguments, &folder);
        wait_until("the API server has a certificate", || folder.join("apiserver.key").exists());

        let url = format!("https://127.0.0.1:{port}");
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()
            .unwrap();
        let config = kubeconfig(&url, &folder, json!({ "token": admin_token }));
        fs::write(folder.join("kubeconfig"), config.to_string()).unwrap();
        let api =
            Api { client: runtime.block_on(client(config)), runtime: runtime.handle().clone() };
        let (server, _others) = (Mutex::new(Some(server)), vec![etcd, owner]);
        let plane = Self {
            api,
            url,
            admin_token,
            authority,
            folder,
            server_arguments,
            _runtime: runtime,
            server,
            _others,
        };
        plane.wait_until_ready();
        plane
    }

    /// The administrator's kubeconfig.
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    /// A folder that goes when the plane does.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// A kubeconfig whose `user` is as given, such as `{"token": …}`.
    pub fn kubeconfig_as(&self, user: Value) -> PathBuf {
        self.write_kubeconfig(&self.url, user)
    }

    /// A kubeconfig with a token of an existing ServiceAccount.
    pub fn kubeconfig_of_account(&self, namespace: &str, name: &str) -> PathBuf {
        self.kubeconfig_as(json!({ "token": self.token(namespace, name) }))
    }

    /// A token of an existing ServiceAccount.
    pub fn token(&self, namespace: &str, name: &str) -> Value {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token");
        let request = json!({ "apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest" });
        self.try_send("POST", &path, &request).unwrap()["status"]["token"].take()
    }

    /// A kubeconfig of a new user who may do only this: pairs of verbs and resources, each a list
    /// with spaces, such as `("get list", "nodes pods/eviction")`.
    pub fn kubeconfig_allowed(&self, rules: &[(&str, &str)]) -> PathBuf {
        const RBAC: &str = "rbac.authorization.k8s.io/v1";
        let name = format!("user-{}", fastrand::u32(..));
        let rule = |(verbs, resources): &(&str, &str)| json!({ "apiGroups": ["*"], "verbs": flags(verbs), "resources": flags(resources) });
        let (metadata, rules) = (json!({ "name": name }), Value::from_iter(rules.iter().map(rule)));
        let account = json!({ "kind": "ServiceAccount", "name": name, "namespace": "default" });
        self.create(json!({ "apiVersion": "v1", "kind": "ServiceAccount", "metadata": { "name": name, "namespace": "default" } }));
        self.create(json!({ "apiVersion": RBAC, "kind": "ClusterRole", "metadata": metadata, "rules": rules }));
        self.create(json!({
            "apiVersion": RBAC, "kind": "ClusterRoleBinding", "metadata": metadata,
            "roleRef": { "kind": "ClusterRole", "name": name }, "subjects": [account],
        }));
        self.kubeconfig_of_account("default", &name)
    }

    /// Kills the API server, runs `meanwhile`, and starts it again.
    pub fn restart_api_server(&self, meanwhile: impl FnOnce()) {
        let mut server = self.server.lock().unwrap();
        *server = None;
        meanwhile();
        *server = Some(Process::start("kube-apiserver", &self.server_arguments, &self.folder));
        self.wait_until_ready();
    }

    pub(crate) fn write_kubeconfig(&self, url: &str, user: Value) -> PathBuf {
        let path = self.folder.join(format!("kubeconfig-{}", fastrand::u64(..)));
        fs::write(&path, kubeconfig(url, &self.folder, user).to_string()).unwrap();
        path
    }

    /// A client that sends no credentials of its own.
    pub(crate) fn anonymous_client(&self) -> kube::Client {
        self.block_on(client(kubeconfig(&self.url, &self.folder, json!({}))))
    }

    fn wait_until_ready(&self) {
        let paths = ["/readyz", "/api/v1/namespaces/default", "/api/v1/namespaces/kube-system"];
        wait_until("the API server is ready", || {
            let log = fs::read_to_string(self.folder.join("kube-apiserver.log")).unwrap();
            assert!(!log.contains("command failed"), "the API server did not start:\n{log}");
            paths.iter().all(|path| self.try_send("GET", path, &Value::Null).is_ok())
        });
    }
}

impl Deref for ControlPlane {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

static IDLE: Mutex<Vec<ControlPlane>> = Mutex::new(Vec::new());

/// The sole use of a [`ControlPlane`].
pub struct Lease(Option<ControlPlane>);

impl Deref for Lease {
    type Target = ControlPlane;

    fn deref(&self) -> &ControlPlane {
        self.0.as_ref().unwrap()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(plane) = self.0.take().filter(|_| !std::thread::panicking()) {
            plane.wipe();
            IDLE.lock().unwrap().push(plane);
        }
    }
}

fn flags(line: &str) -> Vec<String> {
    line.split_whitespace().map(String::from).collect()
}

fn write_account_keys(folder: &Path) {
    /// The DER that says "a P-256 public key follows".
    const PUBLIC_KEY_HEAD: &[u8] = b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\
        \x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00";
    let (scheme, random) = (&ECDSA_P256_SHA256_ASN1_SIGNING, ring::rand::SystemRandom::new());
    let private = EcdsaKeyPair::generate_pkcs8(scheme, &random).unwrap();
    let pair = EcdsaKeyPair::from_pkcs8(scheme, private.as_ref(), &random).unwrap();
    let public = [PUBLIC_KEY_HEAD, pair.public_key().as_ref()].concat();
    let keys = [("key", "PRIVATE KEY", private.as_ref()), ("pub", "PUBLIC KEY", &public)];
    for (extension, label, der) in keys {
        let path = folder.join("accounts").with_extension(extension);
        fs::write(path, pem::encode(&pem::Pem::new(label, der))).unwrap();
    }
}

fn kubeconfig(url: &str, folder: &Path, user: Value) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "contexts": [{ "name": "test", "context": { "cluster": "test", "user": "test" } }],
        "clusters": [{ "name": "test", "cluster": { "server": url, "certificate-authority": folder.join("apiserver.crt") } }],
        "users": [{ "name": "test", "user": user }],
    })
}

pub(crate) async fn client(kubeconfig: Value) -> kube::Client {
    let kubeconfig: Kubeconfig = serde_json::from_value(kubeconfig).unwrap();
    let mut config =
        kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default())
            .await
            .unwrap();
    (config.default_retry, config.disable_compression, config.proxy_url) = (false, true, None);
    config.try_into().unwrap()
}
