//! What a page or an action answers.

use axum::http::StatusCode;
use serde::Serialize;
use serde_json::Value;

use super::site::Site;
use crate::base::error::Error;

pub(super) type Response = Result<Reply, Failure>;

pub(super) enum Reply {
    /// `site` is the project that the page is about, if it is about one.
    Page { template: &'static str, site: Option<Box<Site>>, data: Value },
    /// An action is done. The browser goes on to `next`, which shows the notice.
    Done { next: String, notice: Notice },
}

#[derive(Debug, Clone, Serialize)]
pub(super) struct Notice {
    pub message: String,
    /// The command that does the same.
    pub command: String,
    pub warnings: Vec<String>,
}

pub(super) struct Failure {
    pub status: StatusCode,
    pub error: Error,
    /// Texts that the user typed into the refused form.
    pub drafts: Vec<String>,
}

impl Reply {
    pub(super) fn page(template: &'static str, site: Option<&Site>, data: Value) -> Self {
        Self::Page { template, site: site.cloned().map(Box::new), data }
    }
}

impl Notice {
    pub(super) fn new(message: impl Into<String>, command: String) -> Self {
        Self { message: message.into(), command, warnings: Vec::new() }
    }

    pub(super) fn with_warnings(self, warnings: Vec<String>) -> Self {
        Self { warnings, ..self }
    }

    pub(super) fn at(self, next: impl Into<String>) -> Reply {
        Reply::Done { next: next.into(), notice: self }
    }
}

impl Failure {
    pub(super) fn new(status: StatusCode, error: Error) -> Self {
        Self { status, error, drafts: Vec::new() }
    }

    pub(super) fn not_found(error: Error) -> Self {
        Self::new(StatusCode::NOT_FOUND, error)
    }

    /// `subject` has changed since the page with the form was made.
    pub(super) fn stale(subject: impl std::fmt::Display) -> Self {
        let error = Error::new(format!("{subject} has changed since you opened the page"))
            .hint("nothing was done; load the page again, and look before you repeat it");
        Self::new(StatusCode::CONFLICT, error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, error)
    }
}
