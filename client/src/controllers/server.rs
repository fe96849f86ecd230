//! `/healthz`, `/readyz` and `/metrics`.

use std::{collections::VecDeque, convert::Infallible, future::ready, sync::Arc, time::Duration};

use bytes::Bytes;
use futures::{FutureExt, future::join_all};
use http::{HeaderValue, Response, StatusCode, header};
use http_body_util::Full;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use poolwright_core::{
    Error, ErrorKind, Result, codes, controllers::ControllersConfig, steps::listen_address,
};
use tokio::{
    net::{TcpListener, TcpStream},
    task::{AbortHandle, JoinSet},
    time::timeout,
};

use super::Status;

pub(super) const PLAIN: &str = "text/plain; charset=utf-8";
/// Together these bound what idle connections can hold.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_CONNECTIONS: usize = 512;

pub(super) async fn bind(config: &ControllersConfig) -> Result<Vec<TcpListener>> {
    let second =
        config.metrics_listen.iter().filter(|address| config.listen.as_ref() != Some(address));
    let mut listeners = Vec::new();
    for address in Vec::from_iter(config.listen.iter().chain(second)) {
        listeners.push(listen(address).await?);
    }
    Ok(listeners)
}

pub(super) async fn listen(address: &str) -> Result<TcpListener> {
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
    Ok(listener)
}

/// Runs until it is dropped.
pub(super) async fn serve(listeners: Vec<TcpListener>, status: &Arc<Status>) {
    let serve = |socket| {
        let status = Arc::clone(status);
        let service = service_fn(move |request| {
            ready(Ok::<_, Infallible>(answer(request.uri().path(), &status)))
        });
        let connection =
            http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(socket), service);
        timeout(CONNECTION_TIMEOUT, connection).map(drop)
    };
    let loops: Vec<_> = listeners.into_iter().map(|listener| accept(listener, serve)).collect();
    join_all(loops).await;
    std::future::pending().await
}

/// Serves each connection in a task of its own, until it is dropped. If there are too many, the
/// oldest is closed, so that idle ones cannot keep a caller waiting.
pub(super) async fn accept<F>(listener: TcpListener, mut serve: impl FnMut(TcpStream) -> F)
where
    F: Future<Output = ()> + Send + 'static,
{
    let (mut connections, mut by_age) = (JoinSet::new(), VecDeque::<AbortHandle>::new());
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        while connections.try_join_next().is_some() {}
        by_age.retain(|connection| !connection.is_finished());
        let excess = (by_age.len() + 1).saturating_sub(MAX_CONNECTIONS);
        by_age.drain(..excess).for_each(|oldest| oldest.abort());
        // With Nagle's delay, it would merely be slower.
        let _ = socket.set_nodelay(true);
        by_age.push_back(connections.spawn(serve(socket)));
    }
}

fn answer(path: &str, status: &Status) -> Response<Full<Bytes>> {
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
    respond(code, content_type, text)
}

pub(super) fn respond(
    code: StatusCode,
    content_type: &'static str,
    text: String,
) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::from(text));
    *response.status_mut() = code;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
