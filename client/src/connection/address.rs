//! The addresses of servers and proxies. They may hold a password, so no error quotes one.

use http::Uri;

/// An API server's URL, without any user and password, as it is shown and stored.
pub(super) fn server(text: &str, default_scheme: &str) -> Option<Uri> {
    let url = parse(text, default_scheme, &["http", "https"])?;
    let authority = url.authority()?.as_str();
    let host_and_port = authority.rsplit('@').next()?;
    format!("{}://{host_and_port}{}", url.scheme()?, url.path()).parse().ok()
}

/// A proxy's URL.
pub(super) fn proxy(text: &str) -> Option<Uri> {
    parse(text, "http", &["http", "https", "socks5", "socks5h"])
}

fn parse(text: &str, default_scheme: &str, schemes: &[&str]) -> Option<Uri> {
    let text = text.trim();
    let (scheme, rest) = text.split_once("://").unwrap_or((default_scheme, text));
    let scheme = scheme.to_ascii_lowercase();
    let url: Uri = format!("{scheme}://{rest}").parse().ok()?;
    let host = url.host().filter(|host| !host.is_empty())?;
    let has_bad_port = url.port().is_none() && !url.authority()?.as_str().ends_with(host);
    (schemes.contains(&scheme.as_str()) && !has_bad_port).then_some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_gets_a_scheme_and_loses_its_password() {
        for (text, expected) in [
            ("api", Some("https://api/")),
            ("api:6443/k8s/c-1", Some("https://api:6443/k8s/c-1")),
            ("[::1]:6443", Some("https://[::1]:6443/")),
            (" HTTP://me:pw@api:80/?key=1\n", Some("http://api:80/")),
            ("", None),
            ("/api", None),
            ("https://", None),
            ("https://:6443", None),
            ("https://api:99999", None),
            ("ftp://api", None),
            ("a b", None),
        ] {
            assert_eq!(server(text, "https").map(|url| url.to_string()).as_deref(), expected);
        }
    }
}
