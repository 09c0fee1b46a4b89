//! `skillfoundry lint`.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::base::error::{Error, Result};
use crate::base::text::{count, short_list};
use crate::cli::format::Format;
use crate::cli::ui::{self, Ui};
use crate::cli::{Context, Exit, diagnostics, source_arg};
use crate::lint::disk::{self, Fix, Request};
use crate::lint::output::{github, reference, sarif};
use crate::lint::rule::Rule;
use crate::lint::{self, Report, Reported, Settings};
use crate::manifest::Manifest;
use crate::manifest::overrides::Overrides;
use crate::manifest::source::BUNDLED;
use crate::model::item::Kind;
use crate::model::platform::Platform;
use crate::model::platforms::Platforms;
use crate::source::git::Address;
use crate::state::installation::user_path;
use crate::sys::env::Env;
use crate::sys::files;

/// Check that skills and agents load in every host, and are safe
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  skillfoundry lint
  skillfoundry lint skills/deploy --platform claude,codex --fix
  skillfoundry lint --strict --format sarif > lint.sarif
  skillfoundry lint owner/repo
  skillfoundry lint --explain unquoted-colon")]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag of the command")]
pub(crate) struct Args {
    /// Files, skills or folders, or one source as `add` takes it [default: the working folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check for these hosts only [default: the manifest's, else all]
    #[arg(short, long, value_delimiter = ',', value_name = "PLATFORM")]
    platform: Vec<String>,
    /// Make exactly the rules of the Agent Skills specification errors
    #[arg(long)]
    spec: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Make the edits that are safe, and report what is left
    #[arg(long)]
    fix: bool,
    /// Name the files that `--fix` would change, and change none
    #[arg(long, requires = "fix")]
    dry_run: bool,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t, conflicts_with = "json")]
    format: Format,
    /// Print a rule's reason, an example and the fix
    #[arg(long, value_name = "RULE", conflicts_with_all = ["paths", "fix", "format"])]
    explain: Option<String>,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let Context { env, ui, .. } = context;
    let root = if context.global { None } else { project_root(&args.paths, env) };
    let manifest = root.as_deref().map(Manifest::read).transpose()?.flatten().unwrap_or_default();
    let overrides = root.as_deref().map(Overrides::read).transpose()?.unwrap_or_default();
    let platforms = Platforms::with_overrides(&overrides.platforms)?;
    if let Some(name) = &args.explain {
        explain(lint::rule_named(name)?, &platforms, *ui);
        return Ok(Exit::Done);
    }
    let all = vec!["all".to_owned()];
    let words = [&args.platform, &manifest.platforms].into_iter().find(|it| !it.is_empty());
    let hosts = platforms.choose(words.unwrap_or(&all))?;
    let paths = match args.paths {
        paths if !paths.is_empty() => paths,
        _ if context.global => user_folders(&hosts, env)?,
        _ => vec![".".into()],
    };
    lint::check_names(&manifest.lint)?;
    let mut settings = Settings::new(&platforms, hosts).configured(&manifest.lint);
    settings.spec = args.spec;
    let fix = match (args.fix, args.dry_run) {
        (false, _) => Fix::No,
        (true, true) => Fix::DryRun,
        (true, false) => Fix::Write,
    };
    let excluded = root.map(|root| disk::excluded(&root, &manifest.lint.exclude)).transpose()?;
    let home = env.home().ok();
    let cwd = &*env.cwd;
    let home = home.as_deref();
    let excluded = excluded.unwrap_or_default();
    let mut unreadable = Vec::new();
    let report = match named_source(&paths, env, &manifest) {
        Some(_) if args.fix => {
            return Err(Error::new("`--fix` needs files").hint("run it in a clone of the source"));
        }
        Some(word) => {
            let source = source_arg::look_into(context, word)?.1.source;
            unreadable.extend(source.unreadable.iter().map(|it| it.error.clone()));
            settings.obeys_comments = false;
            let mut report = lint::source(&source, &settings);
            report.errors += unreadable.len();
            report
        }
        None => disk::lint(&Request { paths: &paths, cwd, home, excluded, fix }, &settings)?,
    };
    for error in &unreadable {
        ui.error(error);
    }
    if report.errors == 0 && report.skills + report.agents + report.others == 0 {
        let paths: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        let message = format!("there is no skill or agent in {}", short_list(&paths, 3));
        return Err(Error::new(message).hint(
            "a skill is a folder with a `SKILL.md`; to lint what git ignores, name its path",
        ));
    }
    match if ui.json { Format::Json } else { args.format } {
        Format::Human => {
            let render = |it: &Reported| diagnostics::render(&it.diagnostic, it.source());
            ui.raw(&report.diagnostics.par_iter().map(render).collect::<String>());
        }
        Format::Json => ui.print_json(&report),
        Format::Github => ui.bytes(github::render(&report, &from_repository(env)).as_bytes()),
        Format::Sarif => ui.bytes(sarif::render(&report, &from_repository(env)).as_bytes()),
    }
    summarise(&report, fix, *ui);
    let fails_on_warnings = args.strict || manifest.lint.strict;
    let is_pending = fix == Fix::DryRun && !report.fixed.is_empty();
    Ok(Exit::findings_if(
        report.errors > 0 || (fails_on_warnings && report.warnings > 0) || is_pending,
    ))
}

/// The one argument, if it is a source and not a path. A mistyped path in a folder that exists
/// must not be taken for `owner/repo`.
fn named_source<'a>(paths: &'a [PathBuf], env: &Env, manifest: &Manifest) -> Option<&'a str> {
    let [path] = paths else { return None };
    let word = path.to_str()?;
    let is_path = env.cwd.join(path.components().next()?).exists();
    let is_source =
        word == BUNDLED || manifest.sources.contains_key(word) || Address::parse(word).is_ok();
    (is_source && !is_path).then_some(word)
}

/// The project of the working folder, or else of the first path. It needs no manifest.
fn project_root(paths: &[PathBuf], env: &Env) -> Option<PathBuf> {
    let first = paths.first().and_then(|path| files::resolve(&env.cwd.join(path)).ok());
    let root = crate::sys::project_root::with_manifest(&env.cwd)
        .or_else(|| crate::sys::project_root::with_manifest(first.as_deref()?));
    root.or_else(|| env.cwd.ancestors().find(|it| it.join(".skillfoundry/platforms").is_dir()))
        .map(Path::to_owned)
}

fn user_folders(hosts: &[&Platform], env: &Env) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for (host, kind) in hosts.iter().flat_map(|host| Kind::ALL.map(|kind| (host, kind))) {
        let reads = host.loading(kind).into_iter().flat_map(|loading| &loading.reads);
        for read in reads.filter(|read| read.starts_with("~/")) {
            folders.push(user_path(env, host, read)?);
        }
    }
    folders.sort();
    folders.dedup();
    folders.retain(|folder| folder.is_dir());
    if folders.is_empty() {
        return Err(Error::new("your home folder has no skills or agents"));
    }
    Ok(folders)
}

/// The working folder, as seen from the root of the checkout.
fn from_repository(env: &Env) -> String {
    let root = env.cwd.ancestors().find(|folder| crate::sys::git::is_top(folder));
    files::shown(&env.cwd, root.unwrap_or(&env.cwd))
}

fn explain(rule: &Rule, platforms: &Platforms, ui: Ui) {
    let text = reference::explain(rule, platforms);
    if ui.json {
        let Rule { name, reason, example, remedy, .. } = rule;
        ui.print_json(&serde_json::json!({ "rule": name, "reason": reason, "example": example, "fix": remedy }));
    } else {
        ui.raw(&format!("{}\n\n", ui::styled(ui::ACCENT, rule.name)));
        ui.out(text.trim_end());
    }
}

fn summarise(report: &Report, fix: Fix, ui: Ui) {
    for path in &report.fixed {
        ui.status(format!("{} {path}", if fix == Fix::DryRun { "Would fix" } else { "Fixed" }));
    }
    let both = |first: (usize, &str), second: (usize, &str)| {
        let parts = [first, second].into_iter().filter(|(number, _)| *number > 0);
        parts.map(|(number, noun)| count(number, noun)).collect::<Vec<_>>().join(" and ")
    };
    let found = match (report.errors, report.warnings) {
        (0, 0) => ui::styled(ui::GOOD, "no problems"),
        (errors, warnings) => {
            let style = if errors > 0 { ui::BAD } else { ui::NOTICE };
            ui::styled(style, both((errors, "error"), (warnings, "warning")))
        }
    };
    let mut items = both((report.skills, "skill"), (report.agents, "agent"));
    if report.others > 0 {
        let others = format!("{} of rules, servers or hooks", count(report.others, "file"));
        items = if items.is_empty() { others } else { format!("{items}, and {others}") };
    }
    ui.raw_status(&format!("Checked {items}: {found}\n"));
    if report.listing.tokens > 0 {
        ui.status(format!(
            "Listing the skills costs about {} tokens in every prompt",
            report.listing.tokens
        ));
    }
    let fixable = report.diagnostics.iter().filter(|it| it.fixable).count();
    if fixable > 0 && fix == Fix::No {
        ui.hint(format!("`--fix` mends {fixable} of them"));
    } else if fixable > 0 {
        ui.hint("`--fix` changes no file that a link takes out of the project");
    }
}
