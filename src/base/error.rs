//! The error of a command that could not run: what failed, where, and what to do next.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Error {
    #[serde(skip)]
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<String>,
}

/// What went wrong, for callers that must react without reading the message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorKind {
    /// An argument or a file that the user can correct.
    Input,
    /// The operating system refused a read or a write.
    Io,
    /// Git could not be started, or failed.
    Git,
    /// A newer skillfoundry wrote the file.
    NewerFormat,
    /// Your edit and upstream's change touch the same text.
    MergeConflict,
    /// The copies of an item contradict each other, or one is unusable.
    CopyConflict,
    /// A file that we did not write is in the way.
    Occupied,
    /// A file's content is in no copy, baseline or source.
    ContentLost,
    /// An update changes what a hook or a server runs, and nobody has accepted that.
    NotAccepted,
    /// A story's lease has ended, or there never was one.
    LeaseLost,
    /// Another worker or work tree holds a story's lease.
    LeaseHeld,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Input, message: message.into(), hint: None }
    }

    #[must_use]
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.kind = kind;
        self
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Suggests the known word nearest to a mistyped one, or else lists them all.
    #[must_use]
    pub fn suggest<'a>(self, typed: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<&str> = known.into_iter().collect();
        match super::words::closest(typed, known.iter().copied()) {
            Some(word) => self.hint(format!("did you mean `{word}`?")),
            None if known.is_empty() => self,
            None => self.hint(format!("choose from {}", super::words::short_list(&known, 12))),
        }
    }

    /// Puts the place or the activity in front of the message.
    #[must_use]
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.message = format!("{context}: {}", self.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// I/O goes through `fs_err`, whose errors already name the path.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(error.to_string()).with_kind(ErrorKind::Io)
    }
}
