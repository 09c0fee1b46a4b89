//! One check and its result.

use serde::Serialize;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Check {
    /// `None` if it concerns the whole project.
    pub platform: Option<String>,
    pub name: &'static str,
    pub status: Status,
    pub details: Vec<String>,
    pub remedy: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    Ok,
    Failed,
    /// A limit of the host itself, which nothing in the project can mend. It does not fail the run.
    Warning,
    /// Only the running host could tell.
    NotChecked,
}

impl Check {
    /// It is ok if there are no faults.
    pub(crate) fn new(
        name: &'static str,
        faults: impl IntoIterator<Item = String>,
        remedy: impl Into<String>,
    ) -> Self {
        let details: Vec<String> = faults.into_iter().collect();
        let status = if details.is_empty() { Status::Ok } else { Status::Failed };
        let remedy = (status == Status::Failed).then(|| remedy.into());
        Self { platform: None, name, status, details, remedy }
    }

    pub(crate) fn warning(name: &'static str, detail: String, remedy: impl Into<String>) -> Self {
        Self { status: Status::Warning, ..Self::new(name, [detail], remedy) }
    }

    pub(crate) fn not_checked(name: &'static str, why: String, remedy: impl Into<String>) -> Self {
        Self { status: Status::NotChecked, ..Self::new(name, [why], remedy) }
    }
}
