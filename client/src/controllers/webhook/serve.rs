//! The webhook's HTTPS: one AdmissionReview in, and one out.

use std::{convert::Infallible, sync::Arc, time::Duration};

use bytes::Bytes;
use http::{Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::{
    body::{Body, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use kube::core::{
    DynamicObject,
    admission::{AdmissionRequest, AdmissionReview},
};
use tokio::{net::TcpListener, time::timeout};

use super::{Webhook, tls::Certificate};
use crate::controllers::server::{PLAIN, accept, respond};

/// A review of an eviction takes about a kilobyte, and more for a user with many groups.
const LARGEST_REVIEW: usize = 256 << 10;
/// For a handshake, or a body.
const PATIENCE: Duration = Duration::from_secs(5);
/// The API server closes an idle connection after 90 s. If we did so first, a request could be lost.
const LONGEST_IDLE: Duration = Duration::from_secs(120);

/// Runs until it is dropped.
pub(super) async fn serve(
    listener: TcpListener,
    mut certificate: Certificate,
    webhook: &Arc<Webhook>,
) {
    accept(listener, |socket| {
        if let Err(error) = certificate.reload() {
            webhook.status.failed(super::NAME, &error);
        }
        let (handshake, webhook) = (certificate.acceptor().accept(socket), Arc::clone(webhook));
        async move {
            let Ok(Ok(stream)) = timeout(PATIENCE, handshake).await else { return };
            let service = service_fn(|request| async {
                Ok::<_, Infallible>(answer(request, &webhook).await)
            });
            let mut server = http1::Builder::new();
            server
                .timer(TokioTimer::new())
                .header_read_timeout(LONGEST_IDLE)
                .max_buf_size(16 << 10);
            let _ = server.serve_connection(TokioIo::new(stream), service).await;
        }
    })
    .await;
}

async fn answer(request: Request<Incoming>, webhook: &Arc<Webhook>) -> Response<Full<Bytes>> {
    match read(request).await {
        Ok(request) => {
            let review = webhook.review(&request).await.into_review();
            respond(StatusCode::OK, "application/json", serde_json::json!(review).to_string())
        }
        Err((status, reason)) => {
            webhook.count("malformed");
            respond(status, PLAIN, format!("{reason}\n"))
        }
    }
}

async fn read(
    request: Request<Incoming>,
) -> Result<AdmissionRequest<DynamicObject>, (StatusCode, &'static str)> {
    const TOO_LARGE: (StatusCode, &str) = (StatusCode::PAYLOAD_TOO_LARGE, "the body is too large");
    const MALFORMED: (StatusCode, &str) =
        (StatusCode::BAD_REQUEST, "the body is not an AdmissionReview with a request");
    if request.uri().path() != "/evictions" {
        return Err((StatusCode::NOT_FOUND, "the webhook is at /evictions"));
    }
    if request.method() != Method::POST {
        return Err((StatusCode::METHOD_NOT_ALLOWED, "send an AdmissionReview with POST"));
    }
    if request.body().size_hint().lower() > LARGEST_REVIEW as u64 {
        return Err(TOO_LARGE);
    }
    let body = Limited::new(request.into_body(), LARGEST_REVIEW).collect();
    let body = match timeout(PATIENCE, body).await {
        Ok(Ok(body)) => body.to_bytes(),
        Ok(Err(error)) if error.is::<LengthLimitError>() => return Err(TOO_LARGE),
        Ok(Err(_)) => return Err(MALFORMED),
        Err(_) => return Err((StatusCode::REQUEST_TIMEOUT, "the body did not come in time")),
    };
    let review = serde_json::from_slice::<AdmissionReview<DynamicObject>>(&body).ok();
    review.and_then(|review| review.try_into().ok()).ok_or(MALFORMED)
}
