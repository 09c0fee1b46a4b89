//! The help of every command as plain text, for the manual page and `docs/cli.md`.

pub const EXIT_STATUS: &str = "The exit status is 0 when done; 1 for findings, a held or skipped \
    item, or pending work under `--check`; and 2 when the command could not run.";

/// The help of every command, as plain text.
pub struct Reference {
    /// Its arguments are the options for every command.
    pub program: Page,
    /// Under each heading, every command followed by those nested in it.
    pub groups: Vec<(&'static str, Vec<Page>)>,
}

pub struct Page {
    /// As typed, such as `skillfoundry projects add`.
    pub name: String,
    pub about: String,
    pub usage: String,
    /// How each is spelled, and what it means.
    pub arguments: Vec<(String, String)>,
    /// The end of the help, with its own `Examples:` line.
    pub examples: String,
}
