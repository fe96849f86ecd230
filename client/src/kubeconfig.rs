//! Finds credentials as kubectl does, and reports trouble without quoting them.

use std::{env, path::PathBuf};

use kube::{
    client::RustlsTlsError,
    config::{Config, KubeConfigOptions, Kubeconfig, KubeconfigError},
};
use poolwright_core::{
    Error, Result, codes,
    snapshot::ClusterIdentity,
    steps::options::{CONTEXT, FILES, KUBECONFIG},
};

use crate::{
    ConnectOptions,
    api::{Cause, Failure},
    credentials,
};

pub(crate) async fn load(options: &ConnectOptions) -> Result<(Config, Option<String>)> {
    let paths = match &options.kubeconfig {
        Some(path) => vec![PathBuf::from(path)],
        None => default_paths(),
    };
    if paths.is_empty() {
        let in_cluster = Config::incluster().ok().filter(|_| options.context.is_none());
        return in_cluster.map(|config| (config, None)).ok_or_else(|| {
            Error::input(codes::INVALID_KUBECONFIG, "there is no kubeconfig, and this is not a pod")
                .with_help(format!(
                    "set KUBECONFIG, give {KUBECONFIG}, or read a saved snapshot with {FILES}"
                ))
        });
    }
    let mut merged = Kubeconfig::default();
    for path in &paths {
        merged = Kubeconfig::read_from(path)
            .and_then(|next| merged.merge(next))
            .map_err(|error| invalid(&error).in_file(path.display().to_string()))?;
    }
    let names: Vec<_> = merged.contexts.iter().map(|context| context.name.clone()).collect();
    let choice = KubeConfigOptions { context: options.context.clone(), ..Default::default() };
    let context = options.context.clone().or(merged.current_context.clone());
    let config = Config::from_custom_kubeconfig(merged, &choice).await;
    config.map(|config| (config, context)).map_err(|error| match error {
        KubeconfigError::CurrentContextNotSet | KubeconfigError::LoadContext(_)
            if !names.is_empty() =>
        {
            invalid(&error).with_help(format!("choose one with {CONTEXT}: {}", names.join(", ")))
        }
        _ => invalid(&error),
    })
}

pub(crate) async fn client(config: Config) -> Result<kube::Client> {
    if config.auth_info.exec.is_none() {
        return build_client(config);
    }
    let first = config.clone();
    let built = tokio::task::spawn_blocking(move || build_client(first)).await;
    let client = built.map_err(|_| unusable("its credential plugin did not finish"))??;
    Ok(credentials::renewing(client, move || build_client(config.clone())))
}

/// Blocks while the credential plugin runs, if there is one.
/// The server's address leaves out any user and password, as it is shown and stored.
pub(crate) fn identity(config: &Config, context: Option<String>) -> ClusterIdentity {
    let url = &config.cluster_url;
    let port = url.port_u16().map(|port| format!(":{port}")).unwrap_or_default();
    let path = url.path().trim_end_matches('/');
    let mut identity = ClusterIdentity::default();
    identity.context = context;
    identity.server = url.host().map(|host| format!("{host}{port}{path}"));
    identity
}

fn build_client(config: Config) -> Result<kube::Client> {
    kube::Client::try_from(config).map_err(|error| match error {
        // The parser's message can quote a line of the key.
        kube::Error::RustlsTls(RustlsTlsError::InvalidIdentityPem(_)) => {
            unusable("the client certificate or its key is not valid PEM")
        }
        other => match Cause::from(other) {
            Cause::Unreachable(reason, _) => unusable(&reason),
            cause => Failure { action: "log in".into(), cause }.into(),
        },
    })
}

/// Like kubectl, this passes over files that do not exist.
fn default_paths() -> Vec<PathBuf> {
    let mut paths: Vec<_> = match env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        Some(list) => env::split_paths(&list).collect(),
        None => env::home_dir().map(|home| home.join(".kube/config")).into_iter().collect(),
    };
    paths.retain(|path| path.exists());
    paths
}

fn invalid(error: &KubeconfigError) -> Error {
    match error {
        // The parser's message quotes the file, tokens and all.
        KubeconfigError::Parse(error) => {
            let unusable = unusable("it is not valid YAML, or not laid out as a kubeconfig");
            match error.location() {
                Some(at) => unusable.at(at.line() as usize, at.column() as usize),
                None => unusable,
            }
        }
        KubeconfigError::ReadConfig(error, _) => unusable(&error.to_string()),
        KubeconfigError::LoadContext(name) => unusable(&format!("it has no context {name:?}")),
        KubeconfigError::CurrentContextNotSet => unusable("it has no current context"),
        other => unusable(&other.to_string()),
    }
}

fn unusable(reason: &str) -> Error {
    Error::input(codes::INVALID_KUBECONFIG, format!("the kubeconfig cannot be used: {reason}"))
        .with_help("check it with `kubectl config view`")
}

/// The names of the kubeconfig's contexts.
pub fn contexts(options: &ConnectOptions) -> Result<Vec<String>> {
    let paths = options.kubeconfig.as_ref().map_or_else(default_paths, |path| vec![path.into()]);
    let mut merged = Kubeconfig::default();
    for path in &paths {
        merged = Kubeconfig::read_from(path)
            .and_then(|next| merged.merge(next))
            .map_err(|error| invalid(&error).in_file(path.display().to_string()))?;
    }
    Ok(merged.contexts.into_iter().map(|context| context.name).collect())
}
