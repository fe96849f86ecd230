//! Sends one query, and again after a passing failure.

use std::time::Duration;

use bytes::Bytes;
use http::StatusCode;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use poolwright_core::{
    Error, ErrorKind, codes,
    steps::usage::{Query, Reading, Refusal},
};

use super::endpoint::Endpoint;
use crate::api::{backoff, escape};

const ATTEMPTS: u32 = 3;
/// Prometheus itself gives up after two minutes.
const TIMEOUT: Duration = Duration::from_secs(130);
const MAX_REPLY_BYTES: usize = 256 << 20;

/// Why a query has no answer, and whether anything could mend that.
pub(super) enum Failure {
    /// A shorter window could.
    TooLarge(Error),
    /// Another attempt could.
    Passing(Error),
    Lasting(Error),
}

impl Endpoint {
    /// Asks all that a reading wants to know.
    pub async fn complete(&self, reading: &mut Reading<'_>) -> Result<(), Failure> {
        let mut failures = 0;
        while let Some(query) = reading.query() {
            let reply = tokio::time::timeout(TIMEOUT, self.get(&query)).await;
            let reply = reply
                .unwrap_or_else(|_| Err(Failure::Lasting(self.unreachable("it does not answer"))));
            match reply.and_then(|(status, body)| {
                reading.take(&body).map_err(|refusal| self.refused(status, refusal))
            }) {
                Ok(()) => failures = 0,
                Err(Failure::Passing(_)) if failures + 1 < ATTEMPTS => {
                    failures += 1;
                    tokio::time::sleep(backoff(failures + 2)).await;
                }
                Err(failure) => return Err(failure),
            }
        }
        Ok(())
    }

    async fn get(
        &self,
        Query { path, parameters }: &Query,
    ) -> Result<(StatusCode, Bytes), Failure> {
        let parameters = Vec::from_iter(
            parameters.iter().map(|(name, value)| format!("{name}={}", escape(value))),
        );
        // A POST would take the right to `create` on a Service's proxy.
        let request = http::Request::get(format!("{}{path}?{}", self.prefix, parameters.join("&")));
        let mut request = request
            .body(Vec::new().into())
            .map_err(|error| Failure::Lasting(self.unreachable(error)))?;
        request.headers_mut().extend(self.headers.clone());
        let response = self.client.send(request).await;
        let (head, body) = response
            .map_err(|error| Failure::Passing(self.unreachable(root_cause(&error))))?
            .into_parts();
        match Limited::new(body, MAX_REPLY_BYTES).collect().await {
            Ok(body) => Ok((head.status, body.to_bytes())),
            Err(error) if error.is::<LengthLimitError>() => {
                Err(self.refused(head.status, Refusal::TooLarge(error.to_string())))
            }
            Err(error) => Err(Failure::Passing(self.unreachable(error))),
        }
    }

    fn unreachable(&self, cause: impl ToString) -> Error {
        let message =
            format!("cannot reach {}: {}", self.name, self.without_secrets(&cause.to_string()));
        Error::new(ErrorKind::Cluster, codes::UNREACHABLE, message)
            .with_help("check its address and, for https, its certificate authority")
    }

    fn refused(&self, status: StatusCode, refusal: Refusal) -> Failure {
        // What refuses a credential may also repeat it, in any encoding.
        let said = match &refusal {
            Refusal::TooLarge(said) | Refusal::Failed(said)
                if !matches!(status.as_u16(), 401 | 403) =>
            {
                format!(": {}", self.without_secrets(said))
            }
            Refusal::Foreign if status.is_success() => ", but not as a query API does".into(),
            _ => String::new(),
        };
        let error = Error::new(
            ErrorKind::Cluster,
            codes::PROMETHEUS_REFUSED,
            format!("{} answers {status}{said}", self.name),
        );
        let help = match (status.as_u16(), &refusal) {
            (401 | 403, _) if self.is_service => {
                "ask for the right to get `services/proxy` in that namespace"
            }
            (401 | 403, _) => "check the token, or the user and password, and any tenant's header",
            (504, _) | (_, Refusal::TooLarge(_)) => {
                return Failure::TooLarge(error.with_help("raise its limits, or read fewer series with a matcher such as namespace=\"shop\""));
            }
            (_, Refusal::Failed(_)) if status.is_client_error() => "check the matchers",
            (404 | 503, _) if self.is_service => {
                "check the Service's name and port, and that it has a Ready pod"
            }
            (429 | 500.., _) => return Failure::Passing(error.with_help("try again later")),
            _ => {
                "give the address under which /api/v1/query is, with any prefix such as /prometheus"
            }
        };
        Failure::Lasting(error.with_help(help))
    }
}

fn root_cause<'e>(error: &'e (dyn std::error::Error + 'static)) -> &'e dyn std::error::Error {
    error.source().map_or(error, root_cause)
}
