//! Why a request failed, and whether trying again could help.

use std::{sync::Arc, time::Duration};

use kube::{client::AuthError, core::Status};
use poolwright_core::{
    Error, ErrorKind, codes,
    steps::{
        ApiFailure,
        options::{CONTEXT, REQUEST_TIMEOUT},
    },
};

/// A failed request. `?` turns it into an [`Error`] that names the verb and the resource.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    /// Such as `patch nodes a`.
    pub action: String,
    pub cause: Cause,
}

#[derive(Clone, Debug)]
pub(crate) enum Cause {
    Refused {
        status: Box<Status>,
        retry_after: Option<Duration>,
    },
    /// The innermost cause in words, and the whole error.
    Unreachable(String, Arc<kube::Error>),
    TimedOut(Duration),
    Credentials(String),
    /// Why a token file or a token callback gave none.
    NoToken(String),
    BadReply(String),
    BadName,
}

impl Failure {
    pub fn status(&self) -> Option<&Status> {
        match &self.cause {
            Cause::Refused { status, .. } => Some(status),
            _ => None,
        }
    }

    pub fn is(&self, code: u16) -> bool {
        self.status().is_some_and(|status| status.code == code)
    }

    pub fn is_not_found(&self) -> bool {
        self.is(404)
    }

    pub fn is_conflict(&self) -> bool {
        self.is(409)
    }

    pub fn retry_after(&self) -> Option<Duration> {
        match self.cause {
            Cause::Refused { retry_after, .. } => retry_after,
            _ => None,
        }
    }

    pub fn is_transient(&self) -> bool {
        match &self.cause {
            Cause::Refused { status, .. } => matches!(status.code, 429 | 500 | 502..=504),
            Cause::Unreachable(..) | Cause::TimedOut(_) => true,
            Cause::Credentials(_) | Cause::NoToken(_) | Cause::BadReply(_) | Cause::BadName => {
                false
            }
        }
    }
}

impl From<kube::Error> for Cause {
    fn from(error: kube::Error) -> Self {
        let auth = match &error {
            kube::Error::Auth(auth) => Some(auth),
            kube::Error::Service(inner) => inner.downcast_ref(),
            _ => None,
        };
        if let Some(auth) = auth {
            return Self::Credentials(describe_auth(auth));
        }
        if let kube::Error::Service(inner) = &error
            && let Some(no_token) = inner.downcast_ref::<Error>()
        {
            return Self::NoToken(no_token.message().into());
        }
        match error {
            kube::Error::Api(status) => Self::Refused { status, retry_after: None },
            other => {
                let first: &dyn std::error::Error = &other;
                let root = std::iter::successors(Some(first), |error| error.source()).last();
                Self::Unreachable(root.unwrap_or(first).to_string(), Arc::new(other))
            }
        }
    }
}

/// kube's own messages quote what the plugin printed, which may be a token.
fn describe_auth(error: &AuthError) -> String {
    match error {
        AuthError::AuthExecRun { out, .. } => {
            let said = String::from_utf8_lossy(&out.stderr);
            format!("the credential plugin failed ({}) {}", out.status, said.trim())
        }
        AuthError::AuthExecParse(_) | AuthError::ParseTokenKey(_) | AuthError::AuthExec(_) => {
            "the credential plugin gave no usable credential".into()
        }
        other => other.to_string(),
    }
}

impl From<Failure> for Error {
    fn from(Failure { action, cause }: Failure) -> Self {
        use ErrorKind::Cluster;
        let say = |reason: &str| format!("cannot {action}: {}", reason.trim());
        match cause {
            Cause::Refused { status, .. } => {
                let error = match status.code {
                    401 => Self::new(
                        Cluster,
                        codes::UNAUTHORIZED,
                        say("the server refused the credentials"),
                    )
                    .with_help(format!("log in again, or choose another {CONTEXT}")),
                    403 => Self::new(Cluster, codes::FORBIDDEN, say(&status.message))
                        .with_help(format!("ask for the permission to {action}")),
                    404 => Self::new(Cluster, codes::NOT_FOUND, say(&status.message)),
                    409 => Self::new(Cluster, codes::CONFLICT, say(&status.message))
                        .with_help("something else keeps changing it; try again"),
                    code => Self::new(
                        Cluster,
                        codes::API_ERROR,
                        say(&format!("{} ({code})", status.message)),
                    ),
                };
                error.with_source(kube::Error::Api(status))
            }
            Cause::Unreachable(reason, source) => {
                let message = say(&format!("the server is unreachable: {reason}"));
                Self::new(Cluster, codes::UNREACHABLE, message)
                    .with_help("check the network, and the server's address in the kubeconfig")
                    .with_source(source)
            }
            Cause::TimedOut(limit) => {
                Self::new(Cluster, codes::UNREACHABLE, say(&format!("no answer within {limit:?}")))
                    .with_help(format!("check the network, or raise {REQUEST_TIMEOUT}"))
            }
            Cause::Credentials(reason) => Self::new(Cluster, codes::UNAUTHORIZED, say(&reason))
                .with_help("check that `kubectl get nodes` works with this context"),
            Cause::NoToken(reason) => Self::new(Cluster, codes::UNAUTHORIZED, say(&reason)),
            Cause::BadReply(reason) => Self::new(
                Cluster,
                codes::API_ERROR,
                say(&format!("the reply makes no sense: {reason}")),
            )
            .with_help("check that the kubeconfig points at a Kubernetes API server"),
            Cause::BadName => Self::input(codes::INVALID_NAME, say("that is not a valid name")),
        }
    }
}

impl From<Failure> for ApiFailure {
    fn from(failure: Failure) -> Self {
        let status = failure.status();
        let causes =
            status.and_then(|status| status.details.as_ref()).into_iter().flat_map(|it| &it.causes);
        let reasons = status
            .map(|status| &status.reason)
            .into_iter()
            .chain(causes.map(|cause| &cause.reason));
        Self {
            status: status.map(|status| status.code),
            reasons: reasons.cloned().collect(),
            retry_after: failure.retry_after(),
            error: failure.into(),
        }
    }
}
