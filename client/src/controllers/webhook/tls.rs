//! The webhook's certificate, which may be replaced at any moment.

use std::sync::Arc;

use poolwright_core::{Error, Result, codes, controllers::EvictionWebhookConfig};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        self, ServerConfig,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

/// It has no `Debug`, as it holds a key.
pub(super) struct Certificate {
    paths: [String; 2],
    /// What the two files held when they were last read.
    contents: [Vec<u8>; 2],
    acceptor: TlsAcceptor,
}

impl Certificate {
    pub fn load(config: &EvictionWebhookConfig) -> Result<Self> {
        let paths = [config.tls_cert_file.clone(), config.tls_key_file.clone()];
        let contents = read(&paths)?;
        Ok(Self { acceptor: acceptor(&paths, &contents)?, paths, contents })
    }

    /// Takes in the files as they are now. While they make no pair, the last good one serves.
    pub fn reload(&mut self) -> Result<()> {
        let contents = read(&self.paths)?;
        if contents != self.contents {
            self.contents = contents;
            self.acceptor = acceptor(&self.paths, &self.contents)?;
            tracing::info!(file = self.paths[0], "reloaded the certificate");
        }
        Ok(())
    }

    pub fn acceptor(&self) -> &TlsAcceptor {
        &self.acceptor
    }
}

fn read([certificate, key]: &[String; 2]) -> Result<[Vec<u8>; 2]> {
    let read = |path| {
        std::fs::read(path).map_err(|error| {
            Error::input(codes::UNREADABLE_FILE, format!("cannot be read: {error}")).in_file(path)
        })
    };
    Ok([read(certificate)?, read(key)?])
}

fn acceptor(paths: &[String; 2], [certificate, key]: &[Vec<u8>; 2]) -> Result<TlsAcceptor> {
    let invalid = |path: &String, cause: &str| {
        Error::input(codes::INVALID_CERTIFICATE, cause)
            .in_file(path)
            .with_help("give the tls.crt and tls.key of one Secret of type kubernetes.io/tls")
    };
    // The parser's errors may quote the file, so they are left out.
    let chain: Vec<_> = CertificateDer::pem_slice_iter(certificate).map_while(Result::ok).collect();
    if chain.is_empty() {
        return Err(invalid(&paths[0], "this holds no certificate in PEM"));
    }
    let key = PrivateKeyDer::from_pem_slice(key)
        .map_err(|_| invalid(&paths[1], "this holds no private key in PEM"))?;
    #[expect(deprecated, reason = "kube uses ring, and one TLS library is enough")]
    let provider = rustls::crypto::ring::default_provider();
    let config = ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
        .map_err(|error| {
            invalid(&paths[0], &format!("it cannot be served with this key: {error}"))
        })?;
    Ok(Arc::new(config).into())
}
