//! Client certificates that the API server accepts, and a proxy that checks them in the handshake.

use std::{
    fs,
    path::PathBuf,
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair,
};
use serde_json::{Value, json};
use tokio::{net::TcpListener, task::JoinHandle};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{RootCertStore, ServerConfig, pki_types::PrivateKeyDer, server::WebPkiClientVerifier},
};

use crate::{Action, ControlPlane, proxy};

/// The authority in the API server's `--client-ca-file`.
pub(crate) struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        to_pem("CERTIFICATE", self.0.der())
    }

    fn issue(&self, mut params: CertificateParams) -> (Certificate, KeyPair) {
        params.distinguished_name.push(DnType::CommonName, "admin");
        let key = KeyPair::generate().unwrap();
        (params.signed_by(&key, &self.0).unwrap(), key)
    }

    /// A certificate for `host` and its key, in PEM.
    pub fn serving_pair(&self, host: &str) -> (String, String) {
        let (certificate, key) = self.issue(CertificateParams::new([host.into()]).unwrap());
        (to_pem("CERTIFICATE", certificate.der()), to_pem("PRIVATE KEY", &key.serialize_der()))
    }

    /// Serves as `host`. If it `checks_clients`, it refuses those that have no valid certificate.
    pub fn acceptor(&self, host: &str, checks_clients: bool) -> TlsAcceptor {
        let (certificate, key) = self.issue(CertificateParams::new([host.into()]).unwrap());
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        let mut roots = RootCertStore::empty();
        roots.add(self.0.der().clone()).unwrap();
        #[expect(deprecated, reason = "kube uses ring, and tests need no post-quantum ciphers")]
        let provider = Arc::new(tokio_rustls::rustls::crypto::ring::default_provider());
        let verifier = match checks_clients {
            true => WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
                .build()
                .unwrap(),
            false => WebPkiClientVerifier::no_client_auth(),
        };
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(verifier)
            .with_single_cert(vec![certificate.der().clone()], key);
        let mut config = config.unwrap();
        // A resumed session would skip the check.
        config.send_tls13_tickets = 0;
        Arc::new(config).into()
    }
}

fn to_pem(label: &str, der: &[u8]) -> String {
    pem::encode(&pem::Pem::new(label, der))
}

/// A proxy that fails the TLS handshake for a bad certificate, where the API server answers 401.
pub struct TlsProxy {
    pub kubeconfig: PathBuf,
    task: JoinHandle<()>,
}

impl Drop for TlsProxy {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl ControlPlane {
    /// An administrator's certificate and key, as the `status` of an ExecCredential.
    pub fn client_certificate(&self, not_after: SystemTime) -> Value {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::OrganizationName, "system:masters");
        params.not_after =
            rcgen::date_time_ymd(1970, 1, 1) + not_after.duration_since(UNIX_EPOCH).unwrap();
        let (certificate, key) = self.authority.issue(params);
        json!({
            "clientCertificateData": to_pem("CERTIFICATE", certificate.der()),
            "clientKeyData": to_pem("PRIVATE KEY", &key.serialize_der()),
        })
    }

    /// Starts a [`TlsProxy`], with a kubeconfig whose `user` is as given.
    pub fn tls_proxy(&self, user: Value) -> TlsProxy {
        let listener = self.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        let kubeconfig = self.write_kubeconfig(&url, user);
        let mut config: Value = serde_json::from_slice(&fs::read(&kubeconfig).unwrap()).unwrap();
        config["clusters"][0]["cluster"]["certificate-authority"] =
            json!(self.folder().join("clients.crt"));
        fs::write(&kubeconfig, config.to_string()).unwrap();

        let (acceptor, upstream) =
            (self.authority.acceptor("127.0.0.1", true), self.client.clone());
        let task = self.runtime.spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let (handshake, upstream) = (acceptor.accept(socket), upstream.clone());
                let service = service_fn(move |request| {
                    proxy::serve(request, upstream.clone(), Arc::new(|_| Action::Forward))
                });
                tokio::spawn(async move {
                    let Ok(stream) = handshake.await else { return };
                    // Each request makes a handshake of its own.
                    let mut server = http1::Builder::new();
                    server.keep_alive(false);
                    let _ = server.serve_connection(TokioIo::new(stream), service).await;
                });
            }
        });
        TlsProxy { kubeconfig, task }
    }
}
