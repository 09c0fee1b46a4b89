//! Making a fresh work tree fit to work in: the installed skills, and `[forge] setup`.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::context::{POLL, Run};
use super::judge::Setback;
use super::log::Event;
use super::tree::Tree;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::sys::{files, process};

/// Set for the commands of `[forge] setup`, to the user's own checkout.
const CHECKOUT_VARIABLE: &str = "SKILLFOUNDRY_CHECKOUT";
const MAX_SETUP_TIME: Duration = Duration::from_mins(30);
const MAX_OUTPUT_LINES: usize = 40;

impl Run<'_> {
    /// Copies in the skills that git does not have, and runs the setup commands.
    pub(super) fn prepare(&self, tree: &mut Tree, story: Option<&str>) -> Result<Option<Setback>> {
        let skills = self.missing_skills(&tree.project.root)?;
        if skills.is_empty() && self.settings.config.setup.0.is_empty() {
            return Ok(None);
        }
        tree.preparing(|tree| {
            for skill in &skills {
                self.copy_folder(skill, &tree.project.root)?;
            }
            self.run_setup(&tree.project.root, story)
        })
    }

    /// Where the run's hosts look for skills.
    pub(super) fn skill_folders(&self) -> Vec<&String> {
        let platforms = self.settings.hosts.iter().map(|host| &host.platform);
        platforms.flat_map(|it| &it.skills).flat_map(|it| &it.loading.reads).collect()
    }

    /// The folders of the installed skills that a work tree lacks, since git ignores them or they
    /// are not committed.
    fn missing_skills(&self, root: &Path) -> Result<Vec<String>> {
        let mut missing = Vec::new();
        for folder in self.skill_folders() {
            let listed =
                files::optional(fs_err::read_dir(self.settings.project.root.join(folder)))?;
            for entry in listed.into_iter().flatten() {
                let entry = entry?;
                let skill = format!("{folder}/{}", entry.file_name().display());
                if entry.path().join("SKILL.md").is_file() && !root.join(&skill).exists() {
                    missing.push(skill);
                }
            }
        }
        Ok(missing)
    }

    fn copy_folder(&self, folder: &str, root: &Path) -> Result<()> {
        let source = self.settings.project.root.join(folder);
        let target = files::resolve_inside(root, &root.join(folder))?;
        for entry in walkdir::WalkDir::new(&source) {
            let entry = entry.map_err(|error| Error::new(error.to_string()))?;
            let target = target.join(entry.path().strip_prefix(&source).unwrap_or(Path::new("")));
            if entry.file_type().is_file() {
                fs_err::create_dir_all(target.parent().unwrap_or(root))?;
                fs_err::copy(entry.path(), target)?;
            }
        }
        Ok(())
    }

    /// Stops at the first command that fails.
    pub(super) fn run_setup(&self, root: &Path, story: Option<&str>) -> Result<Option<Setback>> {
        for command in &self.settings.config.setup.0 {
            let started = Instant::now();
            let setback = self.run_setup_command(command, root)?;
            let seconds = started.elapsed().as_secs_f64();
            self.log.record(story, Event::Commands { count: 1, seconds })?;
            if setback.is_some() {
                return Ok(setback);
            }
        }
        Ok(None)
    }

    fn run_setup_command(&self, command: &str, root: &Path) -> Result<Option<Setback>> {
        let mut output = tempfile::tempfile()?;
        let mut shell = process::shell(command, root);
        for name in self.settings.keys.names() {
            shell.env_remove(name);
        }
        shell.env(CHECKOUT_VARIABLE, &self.settings.project.root).stdin(Stdio::null());
        shell.stdout(output.try_clone()?).stderr(output.try_clone()?);
        let mut process = self.reaper.spawn(shell)?;
        let started = Instant::now();
        let ending = loop {
            match process.wait_for(POLL)? {
                _ if self.is_cancelled() => return Err(Error::new("the run was cancelled")),
                Some(status) if status.success() => return Ok(None),
                Some(status) => break format!("ended with {status}"),
                None if started.elapsed() > MAX_SETUP_TIME => break "took too long".to_owned(),
                None => {}
            }
        };
        // Ended first, since it shares the position in the file.
        drop(process);
        let mut printed = Vec::new();
        output.rewind()?;
        output.read_to_end(&mut printed)?;
        let printed = self.settings.keys.redact(&String::from_utf8_lossy(&printed));
        let lines: Vec<String> = printed.lines().map(|line| text::cut(line, 300)).collect();
        Ok(Some(Setback {
            reason: format!("the setup command `{}` {ending}", text::one_line(command)),
            details: lines[lines.len().saturating_sub(MAX_OUTPUT_LINES)..].join("\n"),
        }))
    }
}
