//! What each session has spent, in a file of JSON lines for each month. All of a project's runs
//! append to it as a session goes on, so a kill loses none of it.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::spend::{Spend, Tokens};
use crate::base::error::Result;
use crate::sys::files;

#[derive(Debug)]
pub(crate) struct Ledger {
    folder: PathBuf,
}

/// Whose spend an entry is.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Account {
    pub session: String,
    #[serde(default)]
    pub host: String,
    pub model: Option<String>,
}

/// What a session has spent so far. A later line for the same session replaces it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    #[serde(flatten)]
    pub account: Account,
    pub spend: Spend,
    /// Kept so that a price that is set later can be applied.
    #[serde(default)]
    pub tokens: Tokens,
    #[serde(skip)]
    pub has_ended: bool,
}

impl Ledger {
    /// `data_folder` is a project's, or the user's own.
    pub(crate) fn new(data_folder: &Path) -> Self {
        Self { folder: data_folder.join("forge/spend") }
    }

    /// Such as `2027-01`, in UTC.
    pub(super) fn this_month() -> String {
        jiff::Timestamp::now().strftime("%Y-%m").to_string()
    }

    pub(crate) fn months(&self) -> Result<Vec<String>> {
        let mut months = Vec::new();
        for file in files::optional(fs_err::read_dir(&self.folder))?.into_iter().flatten() {
            let name = file?.file_name();
            months.extend(name.to_string_lossy().strip_suffix(".jsonl").map(String::from));
        }
        Ok(months)
    }

    /// The last entry of each session in a month.
    pub(crate) fn sessions(&self, month: &str) -> Result<Vec<Entry>> {
        let bytes = files::optional(fs_err::read(self.file(month)))?.unwrap_or_default();
        let lines = bytes.split(|byte| *byte == b'\n');
        let entries = lines.filter_map(|line| serde_json::from_slice::<Entry>(line).ok());
        let latest: BTreeMap<String, Entry> =
            entries.map(|entry| (entry.account.session.clone(), entry)).collect();
        Ok(latest.into_values().collect())
    }

    pub(super) fn append(&self, entry: &Entry) -> Result<()> {
        // The line break comes first, so that a line torn by a kill spoils no later one.
        let line = format!("\n{}", serde_json::json!(entry));
        fs_err::create_dir_all(&self.folder)?;
        let path = self.file(&Self::this_month());
        let mut file = fs_err::OpenOptions::new().create(true).append(true).open(path)?;
        Ok(file.write_all(line.as_bytes())?)
    }

    fn file(&self, month: &str) -> PathBuf {
        self.folder.join(format!("{month}.jsonl"))
    }
}
