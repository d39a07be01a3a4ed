//! Keeps other sites that are open in the user's browser away from the monitor.
//!
//! Such a site could post to the port, which its `Origin` gives away; point its own name at the port,
//! which `Host` gives away; or put the page in a frame and have the user click on it.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// Trusted types make the browser refuse any string as markup, whatever the scripts try.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

const HEADERS: [(HeaderName, &str); 5] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_FRAME_OPTIONS, "DENY"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

/// What the monitor answers to, besides localhost.
#[derive(Clone)]
pub(super) struct Names {
    pub(super) bound: IpAddr,
    pub(super) advertised: Option<String>,
}

pub(super) async fn check(State(names): State<Names>, request: Request, next: Next) -> Response {
    let mut response = match refusal(&request, &names) {
        Some(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
        None => next.run(request).await,
    };
    response
        .headers_mut()
        .extend(HEADERS.map(|(name, text)| (name, HeaderValue::from_static(text))));
    response
}

fn refusal(request: &Request, names: &Names) -> Option<&'static str> {
    let headers = request.headers();
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    if !is_ours(host, names) {
        return Some(
            "the monitor answers only to localhost and its IP address, and no other host name unless it is advertised",
        );
    }
    // Browsers name the origin of every POST. What names none is a program, which could as well lie.
    let is_foreign = |origin| origin != format!("http://{host}").as_str();
    let is_foreign = headers.get_all(header::ORIGIN).iter().any(is_foreign);
    is_foreign.then_some("the monitor takes no requests from a page of another origin")
}

/// The port does not count, so that a tunnel works.
fn is_ours(host: &str, Names { bound, advertised }: &Names) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let host = authority.host().trim_matches(['[', ']']);
    match host.parse::<IpAddr>() {
        _ if advertised.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(host)) => true,
        Ok(ip) => ip.is_loopback() || ip == *bound || bound.is_unspecified(),
        Err(_) => host.eq_ignore_ascii_case("localhost"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_ours_if_it_is_local_or_an_address_that_we_listen_on() {
        let cases = [
            ("127.0.0.1:7071", "127.0.0.1", true),
            ("LocalHost:8000", "127.0.0.1", true),
            ("[::1]:7071", "::1", true),
            ("192.0.2.7", "192.0.2.7", true),
            ("192.0.2.7:7071", "0.0.0.0", true),
            ("[2001:db8::7]:7071", "::", true),
            ("192.0.2.7:7071", "127.0.0.1", false),
            ("site.example:7071", "0.0.0.0", false),
            ("localhost.example", "127.0.0.1", false),
            ("127.0.0.1.example", "127.0.0.1", false),
            ("DB.test:7071", "0.0.0.0", true),
            ("db.test.example", "0.0.0.0", false),
            ("", "127.0.0.1", false),
        ];
        for (host, bound, expected) in cases {
            let names = Names { bound: bound.parse().unwrap(), advertised: Some("db.test".into()) };
            assert_eq!(is_ours(host, &names), expected, "{host} on {bound}");
        }
    }
}
