//! The gate settings that judge a change, which the change itself can tighten but never loosen.

use serde::Deserialize;

use super::change::repo::Repo;
use super::change::snapshot::Entry;
use super::change::{Change, Location};
use crate::base::error::Result;
use crate::base::{text, toml};
use crate::manifest::gate::{GateConfig, Tier};
use crate::manifest::{self, Manifest};
use crate::sys::files;

#[derive(Debug, Clone)]
pub(crate) struct Settings {
    pub config: GateConfig,
    /// Each way in which the change tried to loosen them, as "removes …".
    pub weakened: Vec<String>,
    /// Whether there were any commands before the change.
    pub was_set_up: bool,
}

impl Settings {
    /// The strictest of the present settings, those of `HEAD` and those at the change's base.
    pub(crate) fn judging(change: &Change) -> Result<Self> {
        let mut settings = Self::since_head(change)?;
        let (Some(repo), Some(base)) = (&change.repo, &change.base) else { return Ok(settings) };
        if repo.head.as_ref() != Some(base) {
            settings.hold_to_saved(saved_in(change, repo, base)?);
        }
        Ok(settings)
    }

    /// The same without the base's, for a story, which has the settings from its claim instead.
    pub(crate) fn since_head(change: &Change) -> Result<Self> {
        let mut settings =
            Self { config: current(change)?, weakened: Vec::new(), was_set_up: false };
        if let Some((repo, head)) =
            change.repo.as_ref().and_then(|it| Some((it, it.head.as_ref()?)))
        {
            settings.hold_to_saved(saved_in(change, repo, head)?);
        }
        Ok(settings)
    }

    fn hold_to_saved(&mut self, saved: Option<Vec<u8>>) {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct GateOnly {
            gate: GateConfig,
        }
        let saved = saved.unwrap_or_default();
        match text::decode(&saved).and_then(|text| toml::parse::<GateOnly>(text, manifest::FILE)) {
            Ok(before) => self.hold_to(&before.gate),
            Err(error) => {
                self.weakened.push(format!("replaces settings that cannot be read ({error})"));
                self.hold_to(&GateConfig::default());
            }
        }
    }

    /// Takes back whatever is looser than `before`.
    pub(crate) fn hold_to(&mut self, before: &GateConfig) {
        let Self { config, weakened, was_set_up } = self;
        let had_commands = |tier: Tier| !before.commands(tier).is_empty();
        for tier in Tier::ALL {
            let Some(commands) = config.commands_mut(tier) else { continue };
            let mut all = before.commands(tier).to_vec();
            let removed = all.iter().filter(|command| !commands.contains(command));
            weakened.extend(removed.map(|gone| format!("removes `{gone}` from `{}`", tier.name())));
            all.extend(commands.drain(..).filter(|new| !before.commands(tier).contains(new)));
            *commands = all;
        }
        config.warn.retain(|tier| {
            let is_built_in = matches!(tier, Tier::T0 | Tier::T1 | Tier::T4 | Tier::T6);
            let is_looser = !before.warn.contains(tier) && (is_built_in || had_commands(*tier));
            if is_looser {
                weakened.push(format!("makes {tier} only warn"));
            }
            !is_looser
        });
        // Patterns act in order, and can negate each other.
        let is_narrower = config.ignore.iter().all(|pattern| before.ignore.contains(pattern))
            && !before.ignore.iter().any(|pattern| pattern.starts_with('!'));
        if config.ignore != before.ignore && !is_narrower {
            weakened.push("changes `ignore`".to_owned());
            config.ignore.clone_from(&before.ignore);
        }
        if had_commands(Tier::T3) && config.test_pattern != before.test_pattern {
            weakened.push("changes `test-pattern`".to_owned());
            config.test_pattern.clone_from(&before.test_pattern);
        }
        // Without its results a criterion only warns, where a failed or missing test would block.
        for path in &before.results.0 {
            if !config.results.0.contains(path) {
                weakened.push(format!("removes `{path}` from `results`"));
                config.results.0.push(path.clone());
            }
        }
        if Tier::ALL.into_iter().any(had_commands) {
            *was_set_up = true;
            if config.timeout > before.timeout {
                weakened.push(format!("raises `timeout` from {}", before.timeout));
                config.timeout = before.timeout;
            }
        }
    }
}

/// The manifest in a commit. Git is not asked for one that is the same on disk.
fn saved_in(change: &Change, repo: &Repo, commit: &str) -> Result<Option<Vec<u8>>> {
    let is_as_at_base = change.base.as_deref() == Some(commit)
        && change.pulled.is_none()
        && change.file(manifest::FILE).is_none();
    let is_as_at_head = change.is_committed && repo.head.as_deref() == Some(commit);
    let is_on_disk = change.location == Location::WorkTree
        && (is_as_at_base || is_as_at_head)
        && change.content.0.get(manifest::FILE).is_some_and(Entry::is_file);
    if is_on_disk && let Some(text) = files::read_text(&change.root.join(manifest::FILE))? {
        return Ok(Some(text.into_bytes()));
    }
    repo.file_in(commit, manifest::FILE)
}

/// The settings after the change. A manifest that was never staged is read from disk.
fn current(change: &Change) -> Result<GateConfig> {
    let staged = match &change.repo {
        Some(repo) if change.location == Location::Index => repo.file_in("", manifest::FILE)?,
        _ => None,
    };
    let is_deleted =
        change.files.iter().any(|file| file.path == manifest::FILE && file.new.is_none());
    let text = match staged {
        Some(bytes) => text::decode(&bytes).map_err(|error| error.context(manifest::FILE))?.into(),
        None if is_deleted => String::new(),
        None => files::read_text(&change.root.join(manifest::FILE))?.unwrap_or_default(),
    };
    Ok(Manifest::parse(&text)?.gate)
}
