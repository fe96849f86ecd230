//! Makes kube's settings from a kubeconfig's entries, or from a server and a token.
//!
//! kube's own loader differs from kubectl on proxies, token files and addresses with no scheme.

use std::path::PathBuf;

use kube::config::{AuthInfo, Cluster, Config, ExecAuthCluster, KubeconfigError, LoadDataError};
use poolwright_core::{Error, Result, codes};
use secrecy::{ExposeSecret, SecretString};

use super::{Login, address, name_to_show, proxy, token, unusable};
use crate::ConnectOptions;

const PEM_START: &str = "-----BEGIN";
/// The same in base64, which is how kubeconfigs and the clouds' APIs give a certificate.
const ENCODED_PEM_START: &str = "LS0tLS1CRUdJT";
const BAD_SERVER: &str = "is not an http or https URL, such as https://10.0.0.1:6443";

pub(super) fn of_context(cluster: &Cluster, mut user: AuthInfo) -> Result<Login> {
    let bad_authority = |reason: String| unusable(&format!("its certificate authority {reason}"));
    let loaded = load(cluster).map_err(bad_authority)?;
    let is_insecure = cluster.insecure_skip_tls_verify.unwrap_or_default();
    let has_client_certificate =
        user.client_certificate.is_some() || user.client_certificate_data.is_some();
    let has_tls =
        loaded.certificate_authority_data.is_some() || is_insecure || has_client_certificate;

    let server = cluster.server.as_deref().unwrap_or_default();
    let url = address::server(server, if has_tls { "https" } else { "http" });
    let mut config = Config::new(url.ok_or_else(|| unusable(&format!("its server {BAD_SERVER}")))?);
    // Like kubectl, this sends no credential in the clear for want of a scheme.
    if !has_tls && !server.contains("://") {
        user = AuthInfo::default();
    }
    let authority = loaded.certificate_authority_data.as_deref();
    config.root_cert = authority.map(certificates).transpose().map_err(bad_authority)?;
    config.accept_invalid_certs = is_insecure;
    config.tls_server_name.clone_from(&cluster.tls_server_name);
    config.disable_compression = cluster.disable_compression.unwrap_or_default();
    let bad_proxy = || unusable("its proxy-url is not an http, https or socks5 URL");
    config.proxy_url = match &cluster.proxy_url {
        Some(url) => Some(address::proxy(url).ok_or_else(bad_proxy)?),
        None => proxy::from_environment(&config.cluster_url)?,
    };

    if let Some(plugin) = user.exec.as_mut().filter(|plugin| plugin.provide_cluster_info) {
        plugin.cluster = Some(loaded);
    }
    let token_file = settle_token(&mut user)?;
    config.auth_info = user;
    Ok(Login { config, context: None, token_file })
}

pub(super) fn of_server(server: &str, options: &ConnectOptions) -> Result<Login> {
    let bad = |what: &str, reason: &str| {
        Error::input(codes::INVALID_ARGUMENT, format!("the {what} {reason}"))
    };
    let url = address::server(server, "https").ok_or_else(|| bad("server", BAD_SERVER))?;
    let mut config = Config::new(url);
    config.proxy_url = proxy::from_environment(&config.cluster_url)?;
    if let Some(authority) = &options.certificate_authority {
        let found = authority_pem(authority).and_then(|pem| certificates(&pem));
        config.root_cert = Some(found.map_err(|reason| bad("certificate authority", &reason))?);
    }
    if let Some(text) = &options.token {
        let token = token::trimmed(text).map_err(|reason| bad("token", reason))?;
        config.auth_info.token = Some(token.into());
    }
    Ok(Login { config, context: None, token_file: None })
}

pub(super) fn exposed(secret: &SecretString) -> String {
    secret.expose_secret().to_owned()
}

/// Leaves a clean token in `user`, or takes the file that holds one. A readable file comes first.
fn settle_token(user: &mut AuthInfo) -> Result<Option<PathBuf>> {
    let inline = user.token.take().as_ref().map(exposed).filter(|text| !text.trim().is_empty());
    let file = user.token_file.take().map(PathBuf::from);
    let file = file.filter(|path| inline.is_none() || path.exists());
    if file.is_some() {
        // kube would put these in the token's place.
        (user.exec, user.auth_provider, user.username) = (None, None, None);
    } else if let Some(text) = inline {
        let token = token::trimmed(&text).map_err(|why| unusable(&format!("its token {why}")));
        user.token = Some(token?.into());
    }
    // kube sends this one as it is, and panics if it cannot be a header.
    let provider = user.auth_provider.as_mut().filter(|provider| provider.name == "gcp");
    if let Some(text) = provider.and_then(|provider| provider.config.get_mut("id-token")) {
        *text = token::trimmed(text).map_err(|why| unusable(&format!("its id-token {why}")))?;
    }
    Ok(file)
}

/// A certificate authority that is given as PEM, as PEM in base64, or as the path of a file.
fn authority_pem(given: &str) -> Result<Vec<u8>, String> {
    if given.contains(PEM_START) {
        return Ok(given.into());
    }
    let mut cluster = Cluster::default();
    if given.trim_start().starts_with(ENCODED_PEM_START) {
        cluster.certificate_authority_data = Some(given.split_whitespace().collect());
    } else {
        cluster.certificate_authority = Some(given.into());
    }
    Ok(load(&cluster)?.certificate_authority_data.unwrap_or_default())
}

/// The cluster with its certificate authority read in.
fn load(cluster: &Cluster) -> Result<ExecAuthCluster, String> {
    ExecAuthCluster::try_from(cluster).map_err(|error| match error {
        KubeconfigError::LoadCertificateAuthority(LoadDataError::ReadFile(cause, path)) => {
            format!("cannot be read from {}: {cause}", name_to_show(&path))
        }
        _ => "is not valid base64".into(),
    })
}

fn certificates(pem: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    let blocks = pem::parse_many(pem).unwrap_or_default().into_iter();
    let found = blocks.filter(|block| block.tag() == "CERTIFICATE").map(pem::Pem::into_contents);
    let found: Vec<_> = found.collect();
    if found.is_empty() { Err("holds no PEM certificate".into()) } else { Ok(found) }
}
