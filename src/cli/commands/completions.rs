//! `completions`: a small script for each shell, which asks this program at every Tab.
//!
//! An argument whose value name is `ITEM` completes to the installed items, and one whose value
//! name is `PLATFORM` to the platforms' ids.

use std::path::PathBuf;

use clap::{Arg, Command, ValueEnum, ValueHint};
use clap_complete::env::{Bash, EnvCompleter, Fish, Zsh};
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate};

use crate::base::error::Result;
use crate::cli::{Context, Exit};
use crate::model::platforms::Platforms;
use crate::sys::env::Env;

/// The scripts set this to their shell's name, and pass the words typed so far after `--`.
const VARIABLE: &str = "SKILLFOUNDRY_COMPLETE";

/// Print a script that completes commands, options and installed items in your shell
///
/// Load it in the shell's start-up file, as the examples do, so that it always fits the binary.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  eval \"$(skillfoundry completions bash)\"
  source <(skillfoundry completions zsh)
  skillfoundry completions fish | source
  skillfoundry completions powershell | Out-String | Invoke-Expression")]
pub(crate) struct Args {
    /// The shell to complete in
    shell: Shell,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
    #[value(alias = "pwsh")]
    Powershell,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut script = Vec::new();
    let mut register = |shell: &dyn EnvCompleter| {
        let name = "skillfoundry";
        shell.write_registration(VARIABLE, name, name, name, &mut script)
    };
    match args.shell {
        Shell::Bash => register(&Bash)?,
        Shell::Zsh => register(&Zsh)?,
        Shell::Fish => register(&Fish)?,
        // clap's script evaluates the unfinished line, so a Tab would run any `$(...)` in it.
        Shell::Powershell => script.extend(include_bytes!("completions.ps1")),
    }
    context.ui.bytes(&script);
    Ok(Exit::Done)
}

/// Builds the whole command line.
type Definition = fn() -> Command;

/// Prints the candidates if a shell asked for them, and says whether one did.
pub(crate) fn answer_shell(definition: Definition) -> bool {
    let engine =
        CompleteEnv::with_factory(|| with_candidates(definition(), definition)).var(VARIABLE);
    // An error message would land in the middle of the user's line.
    engine.try_complete(std::env::args_os(), Some(".".as_ref())).unwrap_or(true)
}

fn with_candidates(command: Command, definition: Definition) -> Command {
    let attach = |arg: Arg| match arg.get_value_names().and_then(<[_]>::first).map(AsRef::as_ref) {
        Some("ITEM") => arg.add(ArgValueCandidates::new(move || items(definition()))),
        Some("PLATFORM") => arg.add(ArgValueCandidates::new(platforms)),
        Some("DIR" | "SOURCE") => arg.value_hint(ValueHint::DirPath),
        _ => arg,
    };
    command.mut_args(attach).mut_subcommands(|nested| with_candidates(nested, definition))
}

/// The items of the project or library that the line so far means, by its `-C` and `--global`.
fn items(root: Command) -> Vec<CompletionCandidate> {
    let words = std::env::args_os().skip_while(|word| word != "--").skip(1);
    let typed = root.ignore_errors(true).try_get_matches_from(words).unwrap_or_default();
    let folder = typed.try_get_one::<PathBuf>("folder").ok().flatten();
    let global = matches!(typed.try_get_one("global"), Ok(Some(true)));
    let Ok(env) = Env::capture(folder.map(PathBuf::as_path)) else { return Vec::new() };
    crate::ops::installed_names(&env, global).into_iter().map(CompletionCandidate::new).collect()
}

fn platforms() -> Vec<CompletionCandidate> {
    let known = Platforms::embedded();
    let platforms = known.all().iter();
    platforms
        .map(|it| CompletionCandidate::new(&it.id).help(Some(it.name.clone().into())))
        .collect()
}
