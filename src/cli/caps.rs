//! What the commands that call a model share: the flags for caps, and the question before spending.

use std::num::NonZeroU64;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use signal_hook::consts::TERM_SIGNALS;

use super::ui::Ui;
use crate::base::error::{Error, Result};
use crate::manifest::forge::{Dollars, ForgeConfig, TimeLimit};
use crate::runner::budget::Cap;

#[derive(Debug, Clone, clap::Args)]
#[expect(clippy::struct_field_names, reason = "they name the flags")]
pub(crate) struct CapFlags {
    /// Stop once the run has cost this many US dollars
    #[arg(long, value_name = "USD")]
    max_cost: Option<Dollars>,
    /// Stop once the run has used this many tokens, cached ones included
    #[arg(long, value_name = "N")]
    max_tokens: Option<NonZeroU64>,
    /// Stop after this long, such as 90m or 2h [default: 4h]
    #[arg(long, value_name = "TIME")]
    max_time: Option<TimeLimit>,
}

impl CapFlags {
    /// Replaces the settings that a flag was given for.
    pub(crate) fn apply(&self, config: &mut ForgeConfig) {
        config.max_cost = self.max_cost.or(config.max_cost);
        config.max_tokens = self.max_tokens.or(config.max_tokens);
        config.max_time = self.max_time.unwrap_or(config.max_time);
    }
}

/// The caps in one line.
pub(crate) fn describe(config: &ForgeConfig) -> String {
    let mut caps: Vec<String> = Cap::all(config).iter().map(Cap::to_string).collect();
    if config.max_cost.or(config.monthly_cost).is_none() {
        caps.push("no cap on cost".to_owned());
    }
    caps.join(", ")
}

/// Whether the user agrees to the plan that was just shown. Off a terminal, only `--yes` does.
pub(crate) fn agree(ui: Ui) -> Result<bool> {
    if ui.yes {
        return Ok(true);
    }
    if !ui.can_prompt() {
        return Err(Error::new(
            "this calls a model, which may cost money, and nobody can be asked",
        )
        .hint("pass `--yes` to agree to the plan, or `--dry-run` only to see it"));
    }
    ui.confirm("Start?", false)
}

/// One Ctrl-C arrives several times under npx: from the terminal, and from each parent that
/// forwards it. Signals closer together than this count as one.
const REPEAT_DELAY: Duration = Duration::from_millis(300);

/// A flag that the first Ctrl-C sets, so that a run stops in good order. The second ends it at once.
pub(crate) fn interrupt_flag() -> Result<Arc<AtomicBool>> {
    let interrupt = Arc::new(AtomicBool::new(false));
    let next_is_fatal = Arc::new(AtomicBool::new(false));
    for &signal in TERM_SIGNALS {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&next_is_fatal))?;
        signal_hook::flag::register(signal, Arc::clone(&interrupt))?;
    }
    let watched = Arc::clone(&interrupt);
    thread::spawn(move || {
        while !watched.load(Ordering::Relaxed) {
            thread::sleep(REPEAT_DELAY);
        }
        thread::sleep(REPEAT_DELAY);
        next_is_fatal.store(true, Ordering::Relaxed);
    });
    Ok(interrupt)
}
