//! Lets only this user's requests in, and sets the headers that confine a page.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::base::digest::Digest;
use crate::sys::random::random_id;

pub(super) const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_ADDRESS_BYTES: usize = 8 << 10;
const TOKEN_DIGITS: usize = 40;

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    // With `no-referrer`, a browser would send our own forms with `Origin: null`.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

pub(super) struct Guard {
    port: u16,
    token: String,
    single_use_token: String,
    is_single_use_spent: AtomicBool,
}

#[derive(PartialEq, Eq)]
enum Credential {
    Token,
    Cookie,
}

type Refusal = (StatusCode, &'static str);

impl Guard {
    pub(super) fn new(port: u16) -> Self {
        Self {
            port,
            token: random_id(TOKEN_DIGITS),
            single_use_token: random_id(TOKEN_DIGITS),
            is_single_use_spent: AtomicBool::new(false),
        }
    }

    pub(super) fn address(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    pub(super) fn single_use_address(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.single_use_token)
    }

    fn admit(&self, request: &Request) -> Result<Credential, Refusal> {
        let value = |name| request.headers().get(name).map(|it| it.to_str().unwrap_or_default());
        let host = value(header::HOST).unwrap_or_default();
        if !self.is_own_host(host) {
            return Err((StatusCode::FORBIDDEN, "The Host header is not this dashboard's."));
        }
        let origin = value(header::ORIGIN);
        if origin.is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Err((StatusCode::FORBIDDEN, "The request comes from another site."));
        }
        if request.uri().to_string().len() > MAX_ADDRESS_BYTES {
            return Err((StatusCode::URI_TOO_LONG, "The address is longer than 8 KB."));
        }
        let credential = self.credential(request).ok_or((
            StatusCode::UNAUTHORIZED,
            "Open the address that `skillfoundry dashboard` printed. Its token changes at each start.",
        ))?;
        let is_read = [Method::GET, Method::HEAD].contains(request.method());
        if !is_read && origin.is_none() && credential == Credential::Cookie {
            return Err((StatusCode::FORBIDDEN, "A change needs an Origin header or the token."));
        }
        let length = value(header::CONTENT_LENGTH).and_then(|it| it.parse::<usize>().ok());
        if length.is_some_and(|length| length > MAX_BODY_BYTES) {
            return Err((StatusCode::PAYLOAD_TOO_LARGE, "The request is larger than 1 MB."));
        }
        Ok(credential)
    }

    /// Any other name may be a remote site's, which its DNS has pointed at this machine.
    fn is_own_host(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        ["127.0.0.1", "localhost"].contains(&name) && port == self.port.to_string()
    }

    fn credential(&self, request: &Request) -> Option<Credential> {
        let mut pairs = request.uri().query().unwrap_or_default().split('&');
        if let Some(given) = pairs.find_map(|pair| pair.strip_prefix("token="))
            && (is_same(given, &self.token) || self.spend_single_use(given))
        {
            return Some(Credential::Token);
        }
        let lines = request.headers().get_all(header::COOKIE).iter();
        let lines: Vec<_> = lines.map(|line| String::from_utf8_lossy(line.as_bytes())).collect();
        let mut cookies = lines.iter().flat_map(|line| line.split(';'));
        let own = self.cookie();
        cookies.any(|cookie| is_same(cookie.trim(), &own)).then_some(Credential::Cookie)
    }

    fn spend_single_use(&self, given: &str) -> bool {
        is_same(given, &self.single_use_token)
            && !self.is_single_use_spent.swap(true, Ordering::SeqCst)
    }

    /// All ports of a host share its cookies, so the name tells two dashboards apart.
    fn cookie(&self) -> String {
        format!("skillfoundry-{}={}", self.port, self.token)
    }
}

/// Compares digests, so that the time taken says nothing of the secret.
fn is_same(given: &str, secret: &str) -> bool {
    Digest::exact(given.as_bytes()) == Digest::exact(secret.as_bytes())
}

pub(super) async fn check(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match guard.admit(&request) {
        Ok(Credential::Cookie) => next.run(request).await,
        Ok(Credential::Token) => {
            let cookie = format!("{}; Path=/; HttpOnly; SameSite=Strict", guard.cookie());
            ([(header::SET_COOKIE, cookie)], next.run(request).await).into_response()
        }
        Err(refusal) => refusal.into_response(),
    };
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .insert(HeaderName::from_static(name), HeaderValue::from_static(value));
    }
    response
}
