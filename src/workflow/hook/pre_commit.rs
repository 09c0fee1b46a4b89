//! Our line in git's pre-commit hook, and its answer.
//!
//! This is the one write inside `.git`. Only `hook install` makes it, never a manifest or a lock.

use std::path::{Path, PathBuf};

use crate::base::content;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::manifest::{self, Manifest};
use crate::sys::files;
use crate::workflow::change::repo::Repo;
use crate::workflow::gate::{self, Freshness, Scope};
use crate::workflow::project::Project;

/// The start of a hook that we made, and so may delete.
const HEADER: &str = "#!/bin/sh\n# Made by `skillfoundry hook install`.\n";

/// Why the staged change may not be committed, if there is a reason.
pub(crate) fn refusal(project: &Project) -> Result<Option<Error>> {
    if !is_enabled(project)? {
        return Ok(None);
    }
    Ok(match gate::freshness(project, &Scope::Staged)? {
        Freshness::Stale { reason, command, .. } => Some(
            Error::new(format!("the commit has no passing evidence: {reason}"))
                .hint(format!("run `{command}`, fix what blocks, and commit again")),
        ),
        Freshness::Unchanged | Freshness::Fresh { .. } | Freshness::NotInGit => None,
    })
}

/// The repository's hook, as it is now.
pub(crate) struct Script {
    pub path: PathBuf,
    /// One for each project of a repository.
    line: String,
    /// Why we must leave the file alone.
    obstacle: Option<&'static str>,
    text: Option<String>,
}

impl Script {
    /// `None` outside git.
    pub(crate) fn find(project: &Project) -> Result<Option<Self>> {
        let Some(repo) = Repo::find(project)? else { return Ok(None) };
        let folder = repo.ask(&["rev-parse", "--git-path", "hooks"])?.unwrap_or_default();
        let mut folder = files::resolve(&repo.root.join(folder))?;
        // Husky writes its `_` folder anew on every install, and sources the scripts beside it.
        let is_husky = folder.ends_with(".husky/_") && folder.pop();
        let path = folder.join("pre-commit");
        let text = files::read_text(&path);
        let obstacle = match &text {
            _ if !folder.starts_with(&repo.top) && !folder.starts_with(&repo.common) => {
                Some("serves your other repositories too")
            }
            _ if path.is_symlink() => Some("is a link"),
            Ok(None) => None,
            Ok(Some(text)) if is_shell(text) => {
                (!is_husky && !may_run(&path)).then_some("is turned off, as it is not executable")
            }
            _ => Some("is not a shell script"),
        };
        let folder = match repo.prefix.trim_end_matches('/') {
            "" => String::new(),
            folder => format!(" {}", text::single_quoted(folder)),
        };
        let line = format!("skillfoundry hook pre-commit{folder} || exit 1");
        Ok(Some(Self { path, line, obstacle, text: text.unwrap_or_default() }))
    }

    pub(crate) fn is_installed(&self) -> bool {
        let command = self.line.trim_end_matches(" || exit 1");
        let runs_it = |line: &str| line.trim().split(" ||").next() == Some(command);
        self.text.iter().flat_map(|text| text.lines()).any(runs_it)
    }

    /// What the user must do by hand, if we cannot add the line.
    pub(crate) fn obstacle(&self) -> Option<Error> {
        if self.is_installed() {
            return None;
        }
        let why = self.obstacle?;
        let message = format!("`{}` {why}, so it was left alone", self.path.display());
        Some(Error::new(message).hint(format!("make git's pre-commit hook run `{}`", self.line)))
    }

    /// The line comes first, since a hook may end in `exec` or `exit`.
    pub(crate) fn install(&self) -> Result<()> {
        if self.is_installed() || self.obstacle.is_some() {
            return Ok(());
        }
        let old = self.text.as_deref().unwrap_or(HEADER);
        let first_line = old.split_inclusive('\n').next().filter(|line| line.starts_with("#!"));
        let (head, rest) = old.split_at(if old.starts_with(HEADER) {
            HEADER.len()
        } else {
            first_line.map_or(0, str::len)
        });
        let gap = if head.is_empty() || head.ends_with('\n') { "" } else { "\n" };
        let new = format!("{head}{gap}{}{}{rest}", self.line, text::newline_of(old));
        files::write_atomically(&self.path, new.as_bytes())?;
        #[cfg(unix)]
        if self.text.is_none() {
            fs_err::set_permissions(
                &self.path,
                std::os::unix::fs::PermissionsExt::from_mode(0o755),
            )?;
        }
        Ok(())
    }

    pub(crate) fn remove(&self) -> Result<()> {
        let (Some(old), None) = (&self.text, self.obstacle) else {
            return Ok(());
        };
        let lines = old.split_inclusive('\n');
        match lines.filter(|line| line.trim_end() != self.line).collect::<String>() {
            new if new == *old => Ok(()),
            new if new == HEADER => Ok(fs_err::remove_file(&self.path)?),
            new => files::write_atomically(&self.path, new.as_bytes()),
        }
    }
}

fn is_shell(script: &str) -> bool {
    let Some(first) = script.lines().next().and_then(|line| line.strip_prefix("#!")) else {
        return !script.contains('\0');
    };
    first.split([' ', '/']).any(|word| matches!(word, "sh" | "bash" | "dash" | "zsh" | "ksh"))
}

fn may_run(path: &Path) -> bool {
    !content::HAS_EXECUTABLE_BIT || path.metadata().is_ok_and(|it| content::is_executable(&it))
}

/// The hook outlives a switch to a branch without it. An edit to the manifest alone does not turn
/// it off.
fn is_enabled(project: &Project) -> Result<bool> {
    if Manifest::read(&project.root)?.is_some_and(|manifest| manifest.hooks.enabled) {
        return Ok(true);
    }
    let committed = Repo::find(project)?.map(|repo| repo.file_in("HEAD", manifest::FILE));
    let committed = committed.transpose()?.flatten().unwrap_or_default();
    Ok(Manifest::parse(&String::from_utf8_lossy(&committed)).is_ok_and(|it| it.hooks.enabled))
}
