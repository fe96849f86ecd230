//! Which proxy the environment names for a server, by the rules of Go's `ProxyFromEnvironment`.

use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;
use poolwright_core::{Error, Result, codes};

use super::address;

pub(crate) fn from_environment(server: &Uri) -> Result<Option<Uri>> {
    choose(server, |name| std::env::var(name).ok())
}

fn choose(server: &Uri, environment: impl Fn(&str) -> Option<String>) -> Result<Option<Uri>> {
    let variable = |name: &str| {
        let mut values = [name, &name.to_lowercase()].map(&environment).into_iter().flatten();
        values.find(|value| !value.is_empty())
    };
    let (name, default_port) = match server.scheme_str() {
        Some("https") => ("HTTPS_PROXY", 443),
        _ => ("HTTP_PROXY", 80),
    };
    let host = without_brackets(server.host().unwrap_or_default()).to_lowercase();
    let port = server.port_u16().unwrap_or(default_port);

    let exemptions = variable("NO_PROXY").unwrap_or_default().to_lowercase();
    let is_exempt = exemptions.split(',').any(|entry| exempts(entry.trim(), &host, port));
    let is_loopback = host == "localhost" || ip(&host).is_some_and(|ip| ip.is_loopback());
    let Some(proxy) = variable(name).filter(|_| !is_exempt && !is_loopback) else {
        return Ok(None);
    };
    address::proxy(&proxy).map(Some).ok_or_else(|| {
        Error::input(codes::INVALID_ARGUMENT, format!("{name} is not an http, https or socks5 URL"))
            .with_help("correct it, or add the server's host to NO_PROXY")
    })
}

/// Whether one entry of `NO_PROXY` covers a host and port.
fn exempts(entry: &str, host: &str, port: u16) -> bool {
    if entry == "*" {
        return true;
    }
    if let Ok(network) = entry.parse::<IpNet>() {
        return ip(host).is_some_and(|ip| network.contains(&ip));
    }
    let (name, only_port) = match entry.rsplit_once(':') {
        Some((name, only_port)) if ip(entry).is_none() => (without_brackets(name), only_port),
        _ => (entry, ""),
    };
    let is_same_host = match (ip(name), ip(host)) {
        (None, None) => covers_domain(name, host),
        (listed, actual) => listed == actual,
    };
    is_same_host && (only_port.is_empty() || only_port.parse() == Ok(port))
}

/// `example.com` covers itself and what is below it; `.example.com` and `*.example.com`, only that.
fn covers_domain(name: &str, host: &str) -> bool {
    match name.strip_prefix("*.").or(name.strip_prefix('.')) {
        Some(parent) => host.ends_with(&format!(".{parent}")),
        None => !name.is_empty() && (host == name || host.ends_with(&format!(".{name}"))),
    }
}

fn ip(host: &str) -> Option<IpAddr> {
    host.parse().ok().map(|ip: IpAddr| ip.to_canonical())
}

fn without_brackets(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy_for(server: &str, variables: &[(&str, &str)]) -> Result<Option<String>> {
        let environment = |name: &str| {
            variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string())
        };
        Ok(choose(&server.parse().unwrap(), environment)?.map(|url| url.to_string()))
    }

    #[test]
    fn each_scheme_has_its_own_variable() {
        let variables = [("HTTPS_PROXY", ""), ("https_proxy", "a:1"), ("HTTP_PROXY", "http://b")];
        assert_eq!(proxy_for("https://api", &variables), Ok(Some("http://a:1/".into())));
        assert_eq!(proxy_for("http://api", &variables), Ok(Some("http://b/".into())));
        assert_eq!(proxy_for("http://api", &variables[..2]), Ok(None));
        let error = proxy_for("https://api", &[("HTTPS_PROXY", "ftp://me:pw@a")]).unwrap_err();
        assert_eq!(error.message(), "HTTPS_PROXY is not an http, https or socks5 URL");
    }

    #[test]
    fn loopback_and_no_proxy_go_direct() {
        for (server, no_proxy, is_direct) in [
            ("localhost:6443", "", true),
            ("127.0.0.2", "", true),
            ("[::1]:6443", "", true),
            ("api.example.com", "", false),
            ("api.example.com", "a, *", true),
            ("api.example.com", ",<local>, EXAMPLE.com,", true),
            ("api.example.com", "*.example.com", true),
            ("example.com", ".example.com", false),
            ("badexample.com", "example.com", false),
            ("example.com", "example.com:443", true),
            ("example.com:6443", "example.com:443", false),
            ("192.0.2.7", "192.0.2.0/24", true),
            ("192.0.2.7", "192.0.2.8,2.7", false),
            ("192.0.2.7:6443", "192.0.2.7:6443", true),
            ("[2001:db8::1]", "2001:db8::1", true),
            ("[2001:db8::1]", "[2001:db8::1]:443", true),
        ] {
            let variables = [("HTTPS_PROXY", "proxy:3128"), ("no_proxy", no_proxy)];
            let proxy = proxy_for(&format!("https://{server}"), &variables).unwrap();
            assert_eq!(proxy.is_none(), is_direct, "{server} with {no_proxy}");
        }
    }
}
