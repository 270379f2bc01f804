//! The HTTP client that talks to GitHub and to a history server.

use std::time::Duration;

use results::formats::native::digest;
use serde::de::DeserializeOwned;
use system::text;
use ureq::http::{HeaderMap, Request};

use crate::excerpt::prefix;

const MAX_ANSWER: u64 = 64 << 20;

/// Why a request has no useful answer. Its text is one short line, with no token and no password.
#[derive(Debug, thiserror::Error)]
pub enum HttpError {
    /// `request` is the method and the URL.
    #[error("{request}: {cause}")]
    Transport { request: String, cause: String },
    #[error("{request}: status {status}: {message}")]
    Refused { request: String, status: u16, message: String },
    #[error("SSL_CERT_FILE: {file}: {}", text::cause(cause))]
    Certificates { file: String, cause: std::io::Error },
    #[error("this rlit was built without the `tls` feature, which https needs")]
    NoTls,
}

/// A secret. It has no `Debug` and no `Display`, so that it cannot reach a log by accident.
pub(crate) struct Token(String);

impl Token {
    /// From the first of the variables that is set. A flag would show in the list of processes.
    pub fn from_environment(variables: &[&str]) -> Option<Self> {
        let values = variables.iter().filter_map(|name| std::env::var(name).ok());
        values.map(|value| value.trim().to_owned()).find(|value| !value.is_empty()).map(Self)
    }

    /// Compares digests, so that the time taken says nothing about the token.
    pub fn is_in(&self, authorization: &[u8]) -> bool {
        digest(authorization) == digest(format!("Bearer {}", self.0))
    }
}

pub(crate) struct Client {
    agent: ureq::Agent,
    token: Option<Token>,
    headers: &'static [(&'static str, &'static str)],
}

pub(crate) struct Answer {
    request: String,
    pub status: u16,
    headers: HeaderMap,
    pub body: String,
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

/// The URL without a password that it may hold.
pub(crate) fn without_password(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let authority = rest.split('/').next().unwrap_or(rest);
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

pub(crate) fn is_loopback(url: &str) -> bool {
    let uri = url.parse::<ureq::http::Uri>().unwrap_or_default();
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback())
}

impl Client {
    pub fn new(url: &str, token: Option<Token>) -> Result<Self, HttpError> {
        let mut config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            // A redirect could take the token elsewhere.
            .max_redirects(0)
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_global(Some(Duration::from_secs(60)))
            .user_agent(concat!("rlit/", env!("CARGO_PKG_VERSION")));
        if is_loopback(url) {
            config = config.proxy(None);
        }
        if url.starts_with("https:") {
            config = with_tls(config)?;
        }
        Ok(Self { agent: config.build().into(), token, headers: &[("accept", "application/json")] })
    }

    /// Every request has these, in place of the usual `accept`.
    pub fn with_headers(self, headers: &'static [(&'static str, &'static str)]) -> Self {
        Self { headers, ..self }
    }

    pub fn send(&self, method: &str, url: &str, json: Option<&str>) -> Result<Answer, HttpError> {
        let label = self.redacted(&format!("{method} {}", without_password(url)));
        let failed = |cause: &dyn std::fmt::Display| HttpError::Transport {
            request: label.clone(),
            cause: self.redacted(&cause.to_string()),
        };
        let mut request = Request::builder().method(method).uri(url);
        for (name, value) in self.headers {
            request = request.header(*name, *value);
        }
        if let Some(Token(token)) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let response = match json {
            Some(json) => request
                .header("content-type", "application/json")
                .body(json)
                .map(|request| self.agent.run(request)),
            None => request.body(()).map(|request| self.agent.run(request)),
        };
        let (head, mut body) =
            response.map_err(|error| failed(&error))?.map_err(|error| failed(&error))?.into_parts();
        let body =
            body.with_config().limit(MAX_ANSWER).read_to_vec().map_err(|error| failed(&error))?;
        Ok(Answer {
            request: label,
            status: head.status.as_u16(),
            headers: head.headers,
            body: String::from_utf8_lossy(&body).into_owned(),
        })
    }

    /// The JSON of a successful answer. Any other answer is a refusal.
    pub fn parse<T: DeserializeOwned>(&self, answer: &Answer) -> Result<T, HttpError> {
        match serde_json::from_str(&answer.body) {
            Ok(value) if (200..300).contains(&answer.status) => Ok(value),
            _ => Err(self.refusal(answer)),
        }
    }

    /// For an answer that is not the one hoped for.
    pub fn refusal(&self, answer: &Answer) -> HttpError {
        let json: serde_json::Value = serde_json::from_str(&answer.body).unwrap_or_default();
        let message = self.redacted(json["message"].as_str().unwrap_or(&answer.body));
        HttpError::Refused { request: answer.request.clone(), status: answer.status, message }
    }

    /// One short line, without the token, even if the server has echoed it.
    pub fn redacted(&self, text: &str) -> String {
        let text = match &self.token {
            Some(Token(token)) => &text.replace(token, "***"),
            None => text,
        };
        prefix(text, 300).replace(char::is_control, " ")
    }
}

type Builder = ureq::config::ConfigBuilder<ureq::typestate::AgentScope>;

#[cfg(feature = "tls")]
fn with_tls(config: Builder) -> Result<Builder, HttpError> {
    use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
    #[allow(
        deprecated,
        reason = "the other provider has post-quantum ciphers, and takes minutes to build"
    )]
    let provider = rustls::crypto::ring::default_provider();
    _ = provider.install_default();
    // GitHub Enterprise often has a company's own authority.
    let Some(file) = system::os::variable("SSL_CERT_FILE") else {
        return Ok(config);
    };
    let pem = std::fs::read(text::to_path(&file))
        .map_err(|cause| HttpError::Certificates { file, cause })?;
    let certificate = |item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    };
    let roots: Vec<_> = parse_pem(&pem).filter_map(certificate).collect();
    Ok(config
        .tls_config(TlsConfig::builder().root_certs(RootCerts::new_with_certs(&roots)).build()))
}

#[cfg(not(feature = "tls"))]
fn with_tls(_: Builder) -> Result<Builder, HttpError> {
    Err(HttpError::NoTls)
}
