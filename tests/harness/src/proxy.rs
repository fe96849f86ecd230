//! A proxy in front of the API server, which notes requests, answers some itself and injects faults.

use std::{
    io,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use bytes::Bytes;
use futures::{AsyncBufReadExt, StreamExt, TryStreamExt, stream};
use http::{Response, header};
use http_body_util::{BodyExt, Full, StreamBody, combinators::UnsyncBoxBody};
use hyper::{
    body::{Frame, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use regex::Regex;
use serde_json::{Value, json};
use tokio::{
    net::TcpListener,
    task::{JoinHandle, JoinSet},
};

use crate::{ControlPlane, fixtures::RELEASED_LABEL};

type Body = UnsyncBoxBody<Bytes, io::Error>;
type Rule = dyn Fn(&Request) -> Action + Send + Sync;

/// A request that reached the proxy.
#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    pub body: Value,
    /// The bearer token, if any. The API server never sees what follows an `@` in it.
    pub token: String,
}

impl Request {
    /// Whether it could change anything. Asking about permissions does not.
    pub fn is_write(&self) -> bool {
        self.method != "GET" && !self.path.ends_with("reviews")
    }

    /// Whether it is about the operation log, a checkpoint, the runs' Lease or an Event.
    pub fn is_bookkeeping(&self) -> bool {
        let name = self.body["metadata"]["name"].as_str().or(self.path.rsplit('/').next());
        let name = name.unwrap_or_default();
        self.path.ends_with("/events")
            || matches!(name, "poolwright-operations" | "poolwright-run")
            || name.starts_with("poolwright-checkpoint-")
    }

    /// The name of the pod that it evicts.
    pub fn evicts(&self) -> Option<&str> {
        self.path.strip_suffix("/eviction")?.rsplit('/').next()
    }

    /// The name of the pod that it releases from its ReplicaSet.
    pub fn releases(&self) -> Option<&str> {
        self.body["metadata"]["labels"][RELEASED_LABEL].as_str().and(self.path.rsplit('/').next())
    }

    pub fn is_watch(&self) -> bool {
        self.query.split('&').any(|pair| matches!(pair, "watch=true" | "watch=1"))
    }

    pub fn is_list(&self) -> bool {
        self.method == "GET" && self.query.contains("limit=") && !self.is_watch()
    }
}

/// What the proxy does with a request.
#[derive(Clone, Debug)]
pub enum Action {
    Forward,
    /// Forwards a list, asking for pages of this size.
    ForwardInPages(u32),
    /// Forwards, and moves the times at which things were created and changed back to the year 2020.
    Backdate,
    /// Answers 200 with this body.
    Answer(Value),
    /// Answers with this status code; 429 carries `Retry-After: 1`.
    Refuse(u16),
    /// Drops the connection without forwarding.
    Reset,
    /// Never answers.
    Stall,
    /// Forwards, then drops the connection in place of the reply.
    LoseReply,
    /// Forwards a watch for this long, then ends it with 410.
    ExpireWatch(Duration),
}

/// A running proxy.
pub struct Proxy {
    /// The administrator's kubeconfig, through the proxy.
    pub kubeconfig: PathBuf,
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    task: JoinHandle<()>,
}

impl Proxy {
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn writes(&self) -> Vec<Request> {
        self.requests().into_iter().filter(Request::is_write).collect()
    }

    /// The writes, without the bookkeeping.
    pub fn changes(&self) -> Vec<Request> {
        self.writes().into_iter().filter(|write| !write.is_bookkeeping()).collect()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl ControlPlane {
    /// Starts a proxy that asks `rule` about each request. The rule may block, and use an [`Api`].
    ///
    /// [`Api`]: crate::Api
    pub fn proxy(&self, rule: impl Fn(&Request) -> Action + Send + Sync + 'static) -> Proxy {
        let listener = self.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let noted = Arc::clone(&requests);
        let rule: Arc<Rule> = Arc::new(move |request| {
            noted.lock().unwrap().push(request.clone());
            rule(request)
        });
        let upstream = self.anonymous_client();
        let task = self.runtime.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                let (upstream, rule) = (upstream.clone(), Arc::clone(&rule));
                let service =
                    service_fn(move |request| serve(request, upstream.clone(), Arc::clone(&rule)));
                connections
                    .spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
            }
        });
        let kubeconfig = self.write_kubeconfig(&url, json!({ "token": self.admin_token }));
        Proxy { kubeconfig, url, requests, task }
    }

    /// A kubeconfig for `proxy` whose `user` is as given.
    pub fn kubeconfig_through(&self, proxy: &Proxy, user: Value) -> PathBuf {
        self.write_kubeconfig(&proxy.url, user)
    }
}

pub(crate) async fn serve(
    request: http::Request<Incoming>,
    upstream: kube::Client,
    rule: Arc<Rule>,
) -> io::Result<Response<Body>> {
    let (mut head, body) = request.into_parts();
    let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
    let authorization =
        head.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let seen = Request {
        method: head.method.to_string(),
        path: head.uri.path().into(),
        query: head.uri.query().unwrap_or_default().into(),
        body: serde_json::from_slice(&body).unwrap_or_default(),
        token: authorization.unwrap_or_default().trim_start_matches("Bearer ").into(),
    };
    if let Some((token, _)) = seen.token.split_once('@') {
        head.headers.insert(header::AUTHORIZATION, format!("Bearer {token}").parse().unwrap());
    }
    let action = tokio::task::spawn_blocking(move || rule(&seen)).await?;
    if let Action::ForwardInPages(size) = action {
        // The server takes the first of a repeated parameter.
        head.uri =
            head.uri.to_string().replacen('?', &format!("?limit={size}&"), 1).parse().unwrap();
    }
    head.headers.remove(header::HOST);
    head.headers.remove(header::ACCEPT_ENCODING);
    let forward = async {
        let reply = upstream.send(http::Request::from_parts(head, body.into())).await;
        reply.map_err(io::Error::other)
    };
    let dropped = || Err(io::ErrorKind::ConnectionReset.into());
    match action {
        Action::Forward | Action::ForwardInPages(_) => {
            Ok(forward.await?.map(|body| body.map_err(io::Error::other).boxed_unsync()))
        }
        Action::Backdate => Ok(forward.await?.map(|body| {
            let times =
                Regex::new(r#"("(creationTimestamp|startTime|lastTransitionTime)":")\d{4}"#)
                    .unwrap();
            let lines =
                body.into_data_stream().map_err(io::Error::other).boxed().into_async_read().lines();
            let edited =
                lines.map_ok(move |line| format!("{}\n", times.replace_all(&line, "${1}2020")));
            StreamBody::new(edited.map_ok(|line| Frame::data(line.into()))).boxed_unsync()
        })),
        Action::Answer(body) => Ok(reply(200, &body)),
        Action::Refuse(code) => Ok(reply(code, &status(code))),
        Action::Reset => dropped(),
        Action::Stall => std::future::pending().await,
        Action::LoseReply => forward.await.and(dropped()),
        Action::ExpireWatch(after) => Ok(forward.await?.map(|body| {
            let expired = format!("{}\n", json!({ "type": "ERROR", "object": status(410) }));
            let events = body
                .into_data_stream()
                .map_err(io::Error::other)
                .take_until(tokio::time::sleep(after));
            let frames = events.chain(stream::iter([Ok(expired.into())])).map_ok(Frame::data);
            StreamBody::new(frames).boxed_unsync()
        })),
    }
}

fn status(code: u16) -> Value {
    json!({ "kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "message": "injected fault" })
}

fn reply(code: u16, body: &Value) -> Response<Body> {
    let mut reply =
        Response::builder().status(code).header(header::CONTENT_TYPE, "application/json");
    if code == 429 {
        reply = reply.header(header::RETRY_AFTER, "1");
    }
    reply.body(Full::from(body.to_string()).map_err(io::Error::other).boxed_unsync()).unwrap()
}
