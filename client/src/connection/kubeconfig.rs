//! Finds, reads and merges kubeconfigs, and picks a context.

use std::{
    env,
    path::{Path, PathBuf},
};

use kube::config::{AuthInfo, Cluster, Config, Kubeconfig, KubeconfigError};
use poolwright_core::{
    Error, Result, codes,
    steps::options::{CONTEXT, FILES, KUBECONFIG},
};

use super::{Login, name_to_show, settings, unusable};
use crate::{ConnectOptions, files};

/// The names of the kubeconfig's contexts, in its own order.
///
/// ```
/// use poolwright_client::{ConnectOptions, contexts};
/// let options = ConnectOptions::default().kubeconfig_text("contexts: [{name: a}, {name: b}]");
/// assert_eq!(contexts(&options)?, ["a", "b"]);
/// # Ok::<(), poolwright_client::Error>(())
/// ```
pub fn contexts(options: &ConnectOptions) -> Result<Vec<String>> {
    Ok(context_names(&find(options)?.ok_or_else(missing)?))
}

/// The chosen context or, with no kubeconfig, the pod's own account.
pub(super) fn login(options: &ConnectOptions) -> Result<Login> {
    let chosen = options.context.clone();
    let Some(kubeconfig) = find(options)? else {
        let config = Config::incluster().ok().filter(|_| chosen.is_none()).ok_or_else(missing)?;
        return Ok(Login { config, context: None, token_file: None });
    };
    let no_context = |reason: &str| match context_names(&kubeconfig).join(", ") {
        names if names.is_empty() => unusable(reason),
        names => unusable(reason).with_help(format!("choose one with {CONTEXT}: {names}")),
    };
    let name = chosen.or(kubeconfig.current_context.clone());
    let name = name.ok_or_else(|| no_context("it has no current context"))?;
    let context = kubeconfig.contexts.iter().find(|it| it.name == name);
    let context = context.and_then(|it| it.context.clone());
    let context = context.ok_or_else(|| no_context(&format!("it has no context {name:?}")))?;

    let cluster = kubeconfig.clusters.into_iter().find(|it| it.name == context.cluster);
    let cluster = cluster.and_then(|it| it.cluster);
    let cluster =
        cluster.ok_or_else(|| unusable(&format!("it has no cluster {:?}", context.cluster)))?;
    let user = kubeconfig.auth_infos.into_iter().find(|it| Some(&it.name) == context.user.as_ref());
    let user = user.and_then(|it| it.auth_info).unwrap_or_default();

    let mut login = settings::of_context(&cluster, user)?;
    login.context = Some(name);
    if let Some(namespace) = context.namespace.filter(|namespace| !namespace.is_empty()) {
        login.config.default_namespace = namespace;
    }
    Ok(login)
}

fn context_names(kubeconfig: &Kubeconfig) -> Vec<String> {
    kubeconfig.contexts.iter().map(|context| context.name.clone()).collect()
}

fn find(options: &ConnectOptions) -> Result<Option<Kubeconfig>> {
    if let Some(text) = &options.kubeconfig_text {
        return parse(text.trim_start_matches('\u{feff}'), Path::new("")).map(Some);
    }
    let paths = match options.kubeconfig.as_deref() {
        Some(path) => vec![PathBuf::from(path)],
        None => default_paths(),
    };
    let mut merged = None;
    for path in &paths {
        let next = read(path).map_err(|error| error.in_file(name_to_show(path)))?;
        merged = Some(Kubeconfig::merge(merged.unwrap_or_default(), next).map_err(malformed)?);
    }
    Ok(merged)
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

fn read(path: &Path) -> Result<Kubeconfig> {
    let text = files::read_text(path).map_err(|error| {
        unusable(&format!("it {}", error.message()))
            .with_help(format!("give {KUBECONFIG} the path of a file that you can read"))
    })?;
    parse(&text, path.parent().unwrap_or(path))
}

/// The files that it names are relative to `folder`.
fn parse(text: &str, folder: &Path) -> Result<Kubeconfig> {
    let mut kubeconfig = Kubeconfig::from_yaml(text).map_err(malformed)?;
    // kube refuses to merge files that differ in these.
    (kubeconfig.kind, kubeconfig.api_version) = (None, None);
    unset_if_empty(&mut kubeconfig.current_context);
    for cluster in kubeconfig.clusters.iter_mut().filter_map(|it| it.cluster.as_mut()) {
        tidy_cluster(cluster, folder);
    }
    for user in kubeconfig.auth_infos.iter_mut().filter_map(|it| it.auth_info.as_mut()) {
        tidy_user(user, folder);
    }
    Ok(kubeconfig)
}

fn tidy_cluster(cluster: &mut Cluster, folder: &Path) {
    unset_if_empty(&mut cluster.proxy_url);
    unset_if_empty(&mut cluster.tls_server_name);
    unwrap_base64(&mut cluster.certificate_authority_data);
    resolve(&mut cluster.certificate_authority, folder);
}

fn tidy_user(user: &mut AuthInfo, folder: &Path) {
    unset_if_empty(&mut user.username);
    unset_if_empty(&mut user.impersonate);
    unset_if_empty(&mut user.impersonate_uid);
    unwrap_base64(&mut user.client_certificate_data);
    let mut key = user.client_key_data.as_ref().map(settings::exposed);
    unwrap_base64(&mut key);
    user.client_key_data = key.map(Into::into);
    for path in [&mut user.client_certificate, &mut user.client_key, &mut user.token_file] {
        resolve(path, folder);
    }
    // A bare command is looked for on the PATH.
    if let Some(plugin) = &mut user.exec
        && plugin.command.as_ref().is_some_and(|it| it.contains(std::path::is_separator))
    {
        resolve(&mut plugin.command, folder);
    }
}

/// Go cannot tell an empty field from an absent one, and tools write both.
fn unset_if_empty(field: &mut Option<String>) {
    field.take_if(|text| text.is_empty());
}

/// Go reads base64 that is broken into lines.
fn unwrap_base64(field: &mut Option<String>) {
    field.iter_mut().for_each(|text| text.retain(|c| !c.is_ascii_whitespace()));
    unset_if_empty(field);
}

fn resolve(field: &mut Option<String>, folder: &Path) {
    unset_if_empty(field);
    field.iter_mut().for_each(|path| *path = folder.join(&path).to_string_lossy().into());
}

/// The parser's message quotes the file, tokens and all.
fn malformed(error: KubeconfigError) -> Error {
    let unusable = unusable("it is not valid YAML, or not laid out as a kubeconfig");
    match error {
        KubeconfigError::Parse(error) => match error.location() {
            Some(at) => unusable.at(at.line() as usize, at.column() as usize),
            None => unusable,
        },
        _ => unusable,
    }
}

fn missing() -> Error {
    Error::input(codes::INVALID_KUBECONFIG, "there is no kubeconfig, and this is not a pod")
        .with_help(format!(
            "set KUBECONFIG, give {KUBECONFIG}, or read a saved snapshot with {FILES}"
        ))
}
