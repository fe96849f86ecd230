//! `/healthz`, `/readyz` and `/metrics`.

use std::{convert::Infallible, future::ready, sync::Arc, time::Duration};

use bytes::Bytes;
use futures::future::join_all;
use http::{HeaderValue, Response, StatusCode, header};
use http_body_util::Full;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use poolwright_core::{
    Error, ErrorKind, Result, codes, controllers::ControllersConfig, steps::listen_address,
};
use tokio::{net::TcpListener, task::JoinSet, time::timeout};

use super::Status;

/// Together these bound what idle connections can hold.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_CONNECTIONS: usize = 256;

pub(super) async fn bind(config: &ControllersConfig) -> Result<Vec<TcpListener>> {
    let second =
        config.metrics_listen.iter().filter(|address| config.listen.as_ref() != Some(address));
    let mut listeners = Vec::new();
    for address in Vec::from_iter(config.listen.iter().chain(second)) {
        let listener = TcpListener::bind(listen_address(address)?).await.map_err(|error| {
            Error::new(
                ErrorKind::Incomplete,
                codes::CANNOT_LISTEN,
                format!("cannot listen on {address}: {error}"),
            )
            .with_help("choose another address, or stop what uses this one")
            .with_source(error)
        })?;
        tracing::info!(address = listener.local_addr().map(|it| it.to_string()).ok(), "listening");
        listeners.push(listener);
    }
    Ok(listeners)
}

/// Runs until it is dropped.
pub(super) async fn serve(listeners: Vec<TcpListener>, status: &Arc<Status>) {
    let loops: Vec<_> = listeners.into_iter().map(|listener| accept(listener, status)).collect();
    join_all(loops).await;
    std::future::pending().await
}

async fn accept(listener: TcpListener, status: &Arc<Status>) {
    let mut connections = JoinSet::new();
    loop {
        while connections.try_join_next().is_some() {}
        if connections.len() >= MAX_CONNECTIONS {
            connections.join_next().await;
        }
        let Ok((socket, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let status = Arc::clone(status);
        let service = service_fn(move |request| {
            ready(Ok::<_, Infallible>(answer(request.uri().path(), &status)))
        });
        let connection =
            http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(socket), service);
        connections.spawn(timeout(CONNECTION_TIMEOUT, connection));
    }
}

fn answer(path: &str, status: &Status) -> Response<Full<Bytes>> {
    const PLAIN: &str = "text/plain; charset=utf-8";
    let (code, content_type, text) = match path {
        "/healthz" => (StatusCode::OK, PLAIN, "ok\n".into()),
        // addon-resizer's own probe.
        "/health-check" => (StatusCode::OK, PLAIN, "OK".into()),
        "/readyz" if status.is_ready() => (StatusCode::OK, PLAIN, "ok\n".into()),
        "/readyz" => (StatusCode::SERVICE_UNAVAILABLE, PLAIN, "not ready\n".into()),
        "/metrics" => (
            StatusCode::OK,
            "application/openmetrics-text; version=1.0.0; charset=utf-8",
            status.metrics(),
        ),
        _ => (StatusCode::NOT_FOUND, PLAIN, "not found\n".into()),
    };
    let mut response = Response::new(Full::from(text));
    *response.status_mut() = code;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
