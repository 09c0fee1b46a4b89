//! The logs of commands, which only the user can read, since a test may print a secret.

use std::fs::File;
use std::path::PathBuf;

use crate::base::error::Result;
use crate::sys::local;
use crate::sys::random::random_id;
use crate::workflow::project::Project;
use crate::workflow::store;

const MAX_RUNS: usize = 20;

/// The logs of one run of the gate. Their folder is made when the first is needed.
#[derive(Default)]
pub(crate) struct Logs {
    folder: Option<PathBuf>,
    count: usize,
}

impl Logs {
    pub(crate) fn create(&mut self, project: &Project, label: &str) -> Result<(PathBuf, File)> {
        let folder = match self.folder.take() {
            Some(folder) => folder,
            None => new_folder(project)?,
        };
        self.count += 1;
        let path = self.folder.insert(folder).join(format!("{}-{label}.log", self.count));
        let mut options = std::fs::OpenOptions::new();
        options.create_new(true).append(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = fs_err::OpenOptions::from_options(options).open(&path)?.into_file();
        Ok((path, file))
    }
}

fn new_folder(project: &Project) -> Result<PathBuf> {
    let logs = local::child(&store::ensure(&project.root)?, store::LOGS)?;
    store::ensure_private_folder(&logs)?;
    let older = project.names_in(&format!("{}/{}", store::FOLDER, store::LOGS))?;
    for name in older.iter().rev().skip(MAX_RUNS - 1) {
        // Another run may be clearing it too.
        let _ = fs_err::remove_dir_all(logs.join(name));
    }
    let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S%3f");
    let folder = logs.join(format!("{time}-{}", random_id(4)));
    fs_err::create_dir_all(&folder)?;
    Ok(folder)
}
