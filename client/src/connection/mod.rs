//! Turns options into a client as kubectl would, and reports trouble without quoting credentials.

mod address;
mod kubeconfig;
mod plugin;
pub(crate) mod proxy;
mod settings;
mod token;

use std::{
    cell::Cell,
    panic::{self, AssertUnwindSafe},
    path::{Path, PathBuf},
    sync::Once,
    time::Duration,
};

use kube::{Config, client::RustlsTlsError};
use poolwright_core::{Error, Result, codes, snapshot::ClusterIdentity, steps::secrecy::WITHHELD};

pub use self::kubeconfig::contexts;
pub(crate) use self::token::TokenSource;
use crate::{
    ConnectOptions,
    api::{Cause, Failure},
    files,
};

/// A client, and what it leads to.
pub(crate) struct Connection {
    pub client: kube::Client,
    pub server: String,
    pub identity: ClusterIdentity,
}

/// Where the server is and how to log in to it.
struct Login {
    config: Config,
    context: Option<String>,
    /// Read here, because kube would send the file's last newline too.
    token_file: Option<PathBuf>,
}

pub(crate) async fn open(
    options: &ConnectOptions,
    callback: Option<TokenSource>,
) -> Result<Connection> {
    options.check_credentials(callback.is_some())?;
    let Login { mut config, context, token_file } = match &options.server {
        Some(server) => settings::of_server(server, options)?,
        None => kubeconfig::login(options)?,
    };
    // kube would retry an eviction that a budget refuses, for up to 1000 s.
    config.default_retry = false;
    // Bounds the watcher's own lists, and stays clear of the end of an idle watch.
    config.read_timeout = Some(options.timeout()?.saturating_add(Duration::from_secs(5)));
    config.reset_reader_on_write = true;

    let server = config.cluster_url.to_string().trim_end_matches('/').to_owned();
    let mut identity = ClusterIdentity::default();
    identity.context = context;
    identity.server = server.split_once("://").map(|(_, address)| address.to_owned());

    // The gcp provider may run a command too. An OIDC client must stay, as it holds the latest refresh token.
    let has_plugin = config.auth_info.exec.is_some()
        || config.auth_info.auth_provider.as_ref().is_some_and(|provider| provider.name == "gcp");
    let client = match (callback, token_file) {
        (Some(callback), _) => token::presenting(build_client(config)?, callback, None),
        (None, Some(path)) => token::presenting_file(build_client(config)?, path)?,
        (None, None) if has_plugin => with_plugin(config).await?,
        (None, None) => build_client(config)?,
    };
    Ok(Connection { client, server, identity })
}

async fn with_plugin(config: Config) -> Result<kube::Client> {
    let first = config.clone();
    let built = tokio::task::spawn_blocking(move || build_client(first)).await;
    let client = built.map_err(|_| unusable("its credential plugin did not finish"))??;
    Ok(plugin::renewing(client, move || build_client(config.clone())))
}

thread_local! {
    static IS_BUILDING: Cell<bool> = const { Cell::new(false) };
}

/// Keeps the panic that a plugin's bad token causes in kube off stderr, since it becomes an error.
/// The hook belongs to the whole program, so only the command line and the packages call this.
#[doc(hidden)]
pub fn silence_caught_panics() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_BUILDING.get() {
                report(panic)
            }
        }));
    });
}

/// Blocks while the credential plugin runs, if there is one.
fn build_client(config: Config) -> Result<kube::Client> {
    // kube panics on such a token, and gives no way to look at it first.
    IS_BUILDING.set(true);
    let built = panic::catch_unwind(AssertUnwindSafe(|| kube::Client::try_from(config)));
    IS_BUILDING.set(false);
    let bad_token = "its credential plugin gave a token that holds a line break or the like";
    built.map_err(|_| unusable(bad_token))?.map_err(|error| match error {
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

/// What is given in place of a credential's file is often the credential, which may be any word.
fn name_to_show(path: &Path) -> String {
    let name = files::display_name(path);
    let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
    let is_a_file_name = path.has_root()
        || name.starts_with(['~', '.'])
        || ["yaml", "yml", "json", "conf", "config", "crt", "pem"].contains(&extension)
        || path.ancestors().any(Path::exists);
    if is_a_file_name { name } else { WITHHELD.into() }
}

fn unusable(reason: &str) -> Error {
    Error::input(codes::INVALID_KUBECONFIG, format!("the kubeconfig cannot be used: {reason}"))
        .with_help("check it with `kubectl config view`")
}

/// The settings for any server, with a token and a certificate authority read as an API server's are.
pub(crate) fn config_of_server(url: &str, options: &ConnectOptions) -> Result<kube::Config> {
    Ok(settings::of_server(url, options)?.config)
}
