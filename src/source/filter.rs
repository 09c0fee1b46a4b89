//! What one project leaves out of a source, and what it has from it already.

use std::path::PathBuf;

use super::naming::Installed;

/// How one project sees a source.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Filter {
    /// Patterns of files to leave out of the skills.
    pub exclude_files: Vec<String>,
    /// Real paths that are the project's own, and so never part of a source.
    pub own_paths: Vec<PathBuf>,
    /// The folder of the project's baselines, if the source lies in the project.
    pub baselines: Option<PathBuf>,
    pub installed: Vec<Installed>,
    /// The folder that holds the installation's own items.
    pub state_folder: &'static str,
}
