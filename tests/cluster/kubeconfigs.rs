//! Kubeconfigs that kubectl accepts, and errors that keep their credentials to themselves.

use std::{
    fs,
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    path::PathBuf,
    sync::mpsc::{self, Receiver},
    thread,
};

use poolwright_client::{Cluster, ConnectOptions, Scope};
use poolwright_harness::{Action, ControlPlane, Program, fixtures::With, poolwright};
use serde_json::{Value, json};

const SECRET: &str = "eyJhbGciOiJSUzI1NiJ9.e30.hunter2";

/// The administrator's kubeconfig, with more fields in its cluster and with this user.
fn kubeconfig(plane: &ControlPlane, cluster: Value, user: Value) -> PathBuf {
    let path = plane.kubeconfig_as(user);
    let mut config: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let entry = &mut config["clusters"][0]["cluster"];
    *entry = entry.take().with(cluster);
    fs::write(&path, config.to_string()).unwrap();
    path
}

fn status(plane: &ControlPlane, cluster: Value) -> Program {
    status_with(kubeconfig(plane, cluster, json!({ "token": plane.admin_token })))
}

fn status_with(kubeconfig: PathBuf) -> Program {
    poolwright!("status").on(kubeconfig).env("NO_PROXY", "").env("no_proxy", "")
}

fn address(plane: &ControlPlane) -> String {
    let config: Value = serde_json::from_slice(&fs::read(plane.kubeconfig()).unwrap()).unwrap();
    config["clusters"][0]["cluster"]["server"].as_str().unwrap().replace("https://", "")
}

/// Starts a proxy that tunnels to the API server, whichever host is asked for. Gives its address,
/// and the first line of each request.
fn tunnel(plane: &ControlPlane) -> (String, Receiver<String>) {
    let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), address(plane));
    let (own_address, (sender, requests)) = (listener.local_addr().unwrap(), mpsc::channel());
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let _ = sender.send(head.first().cloned().unwrap_or_default());
            let _ = client.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
            let server = TcpStream::connect(&server).unwrap();
            for (from, to) in [(&client, &server), (&server, &client)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    (own_address.to_string(), requests)
}

#[test]
fn white_space_around_a_token_is_dropped() {
    let plane = ControlPlane::lease();
    let token = format!("{}\r\n", plane.admin_token);
    fs::write(plane.folder().join("token"), format!("\u{feff}{token}")).unwrap();
    for user in [
        json!({ "tokenFile": "token" }),
        json!({ "tokenFile": "token", "token": "older" }),
        json!({ "tokenFile": "missing", "token": token }),
        json!({ "auth-provider": { "name": "gcp", "config": { "id-token": token } } }),
    ] {
        status_with(plane.kubeconfig_as(user)).exits(0);
    }
    let missing = plane.kubeconfig_as(json!({ "tokenFile": "missing" }));
    status_with(missing).exits(2).stderr_has("its tokenFile").stderr_has("missing cannot be read");
}

#[test]
fn a_line_break_in_a_token_is_an_error_wherever_the_token_comes_from() {
    let plane = ControlPlane::lease();
    let version = "client.authentication.k8s.io/v1";
    let credential =
        json!({ "apiVersion": version, "kind": "ExecCredential", "status": { "token": "a\nb" } });
    let printed = json!(["%s", credential.to_string()]);
    for user in [
        json!({ "token": "a\nb" }),
        json!({ "auth-provider": { "name": "gcp", "config": { "id-token": "a\nb" } } }),
        json!({ "auth-provider": { "name": "gcp", "config": { "cmd-path": "printf", "cmd-args": r"a\nb" } } }),
        json!({ "exec": { "apiVersion": version, "interactiveMode": "Never", "command": "printf", "args": printed } }),
    ] {
        let run = status_with(plane.kubeconfig_as(user)).run();
        assert!(!run.stderr.contains("panicked"), "{run}");
        run.exits(2).stderr_has("holds a line break");
    }
}

#[test]
fn a_token_file_is_read_again_when_its_token_is_refused() {
    let plane = ControlPlane::lease();
    let (file, token) = (plane.folder().join("rotated"), plane.admin_token.clone());
    fs::write(&file, "expired\n").unwrap();
    let user = json!({ "tokenFile": file });
    let proxy = plane.proxy(move |request| {
        if request.token == "expired" {
            fs::write(file.with_extension("new"), format!("{token}\n")).unwrap();
            let _ = fs::rename(file.with_extension("new"), &file);
        }
        Action::Forward
    });
    status_with(plane.kubeconfig_through(&proxy, user)).exits(0);
    assert_eq!(proxy.requests()[0].token, "expired");
}

#[test]
fn empty_fields_count_as_absent() {
    let plane = ControlPlane::lease();
    let cluster =
        json!({ "certificate-authority-data": "", "proxy-url": "", "tls-server-name": "" });
    let user = json!({
        "token": plane.admin_token, "tokenFile": "", "username": "", "password": "", "as": "",
        "client-certificate": "", "client-key-data": "",
    });
    let first = plane.folder().join("first");
    fs::write(&first, "current-context: ''").unwrap();
    let both = std::env::join_paths([first, kubeconfig(&plane, cluster, user)]).unwrap();
    status_with(both.into()).exits(0);
}

#[test]
fn proxies_are_chosen_as_kubectl_chooses_them() {
    let plane = ControlPlane::lease();
    let (proxy, requests) = tunnel(&plane);
    let url = format!("http://{proxy}");

    status(&plane, json!({})).env("HTTPS_PROXY", &url).exits(0);
    assert_eq!(requests.try_iter().count(), 0, "a loopback server is reached directly");

    status(&plane, json!({ "proxy-url": url })).env("NO_PROXY", "*,127.0.0.1,").exits(0);
    assert_eq!(requests.try_iter().last(), Some(format!("CONNECT {} HTTP/1.1", address(&plane))));

    // Only the tunnel is told this name.
    let named = json!({ "server": "https://api.invalid", "tls-server-name": "127.0.0.1" });
    status(&plane, named).env("HTTPS_PROXY", proxy).env("NO_PROXY", "<local>,").exits(0);
    assert_eq!(requests.try_iter().last().unwrap(), "CONNECT api.invalid:443 HTTP/1.1");
}

#[test]
fn a_server_needs_no_scheme_and_gets_no_token_in_the_clear() {
    let plane = ControlPlane::lease();
    status(&plane, json!({ "server": address(&plane) })).exits(0);

    let proxy = plane.proxy(|_| Action::Forward);
    let plain = json!({ "server": proxy.url.replace("http://", ""), "certificate-authority": "" });
    status(&plane, plain).exits(1);
    let tokens: Vec<_> = proxy.requests().into_iter().map(|request| request.token).collect();
    assert!(!tokens.is_empty() && tokens.iter().all(String::is_empty));
}

#[test]
fn no_error_repeats_a_credential() {
    let plane = ControlPlane::lease();
    let text = format!("kind: Config\nusers:\n- name: me\n  user:\n    token: {SECRET}\n");
    let as_user = |user| status_with(plane.kubeconfig_as(user));
    let plugin = json!({
        "apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never",
        "command": "sh", "args": ["-c", format!("echo refused {SECRET} >&2; exit 1")],
    });
    for program in [
        poolwright!("pools --kubeconfig").arg(&text),
        poolwright!("pools --kubeconfig hunter2-do-not-tell"),
        poolwright!("pools -f").arg(&text),
        poolwright!("pools --concurrency").arg(SECRET),
        poolwright!("pools").arg(SECRET),
        poolwright!("apply -").stdin(&text),
        poolwright!("run --config -").stdin(&text),
        poolwright!("priorities lint -f -").stdin(&text),
        poolwright!("priorities lint -f -").stdin(SECRET),
        status(&plane, json!({})).arg("--context").arg(SECRET),
        status(&plane, json!({ "server": "ftp://me:hunter2@127.0.0.1" })),
        status(&plane, json!({ "proxy-url": "ftp://me:hunter2@127.0.0.1" })),
        status(&plane, json!({ "certificate-authority": SECRET })),
        as_user(json!({ "token": "hunter2\nhunter2" })),
        as_user(json!({ "tokenFile": SECRET })),
        as_user(json!({ "client-certificate": "apiserver.crt", "client-key": SECRET })),
        as_user(json!({ "exec": plugin })),
    ] {
        let finished = program.run();
        assert!(matches!(finished.status, Some(1..=3)), "{finished}");
        assert!(!finished.to_string().contains("hunter2"), "{finished}");
    }
}

#[test]
fn a_token_callback_logs_in_and_debug_shows_no_credential() {
    let plane = ControlPlane::lease();
    let authority = fs::read_to_string(plane.folder().join("apiserver.crt")).unwrap();
    let server = format!("https://me:hunter2@{}", address(&plane));
    let options = ConnectOptions::default().server(server).certificate_authority(authority);
    let token = plane.admin_token.clone();
    let callback = move || std::future::ready(io::Result::Ok(token.clone()));
    let cluster = plane.block_on(async {
        let cluster = Cluster::connect_with_token_callback(&options, callback).await.unwrap();
        cluster.snapshot(Scope::Nodes).await.unwrap();
        cluster
    });
    let options = options.token("hunter2").kubeconfig("hunter2").kubeconfig_text("hunter2");
    let shown = format!("{cluster:?} {options:?}");
    assert!(shown.contains(&address(&plane)) && !shown.contains("hunter2"), "{shown}");
}
