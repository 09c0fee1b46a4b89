use super::hook;
use crate::base::error::Result;
use crate::base::text::{count, printable};
use crate::cli::ui::{ACCENT, BAD, FAINT, GOOD, NOTICE, Ui, styled};
use crate::cli::{Context, Exit};
use crate::engine::Mode;
use crate::library::Library;
use crate::ops::doctor::{self, Check, Status};

/// Diagnose what each host will make of the files here, without starting it
///
/// Each check is ok, failed, a warning or not checked. A failed one exits 1.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  skillfoundry doctor\n  skillfoundry doctor claude codex")]
pub(crate) struct Args {
    /// Hosts to check [default: the manifest's]
    #[arg(value_name = "PLATFORM", value_delimiter = ',')]
    platforms: Vec<String>,
    /// Hosts to check, as an option
    #[arg(short, long, value_name = "PLATFORM", value_delimiter = ',')]
    platform: Vec<String>,
}

const MAX_DETAILS: usize = 8;

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let (ui, installation) = (context.ui, context.installation()?);
    let session = context.session(&installation, Mode::Read)?;
    let mut checks = doctor::check_installation(&session)?;
    if session.workspace.manifest.hooks.enabled && !context.global {
        let is_installed =
            hook::script_of(&installation)?.is_some_and(|script| script.is_installed());
        let fault =
            (!is_installed).then(|| "git's pre-commit hook does not ask the gate".to_owned());
        checks.push(Check::new("git hook", fault, "run `skillfoundry hook install`"));
    }
    checks.extend(doctor::check_hosts(
        &Library::read(&context.env, context.global)?,
        &[args.platforms, args.platform].concat(),
    )?);
    let with = |status| checks.iter().filter(|check| check.status == status).count();
    let [ok, failed, warnings, unknown] =
        [Status::Ok, Status::Failed, Status::Warning, Status::NotChecked].map(with);
    if ui.json {
        ui.print_json(&serde_json::json!({ "checks": checks }));
        return Ok(Exit::findings_if(failed > 0));
    }
    for group in checks.chunk_by(|a, b| a.platform == b.platform) {
        let host =
            group[0].platform.as_ref().and_then(|id| session.workspace.platforms.get(id).ok());
        let whole = if context.global { "Your library" } else { "This project" };
        ui.raw(&format!("{}\n", styled(ACCENT, host.map_or(whole, |host| &host.name))));
        print(ui, group);
    }
    ui.out(format!(
        "{ok} ok, {failed} failed, {}, {unknown} not checked",
        count(warnings, "warning")
    ));
    Ok(Exit::findings_if(failed > 0))
}

fn print(ui: Ui, checks: &[Check]) {
    let (ok, rest): (Vec<&Check>, _) = checks.iter().partition(|check| check.status == Status::Ok);
    let line = |style, label: &str, text: &str| {
        ui.raw(&format!("  {} {}\n", styled(style, format!("{label:12}")), printable(text)));
    };
    if !ok.is_empty() {
        line(GOOD, "ok", &ok.iter().map(|check| check.name).collect::<Vec<_>>().join(", "));
    }
    for check in rest {
        let (style, label) = match check.status {
            Status::Failed => (BAD, "failed"),
            Status::Warning => (NOTICE, "warning"),
            _ => (FAINT, "not checked"),
        };
        let shown = if ui.verbose { usize::MAX } else { MAX_DETAILS };
        for (index, detail) in check.details.iter().take(shown).enumerate() {
            line(style, if index == 0 { label } else { "" }, &format!("{}: {detail}", check.name));
        }
        if check.details.len() > shown {
            line(style, "", &format!("and {} more, which `-v` shows", check.details.len() - shown));
        }
        check.remedy.iter().for_each(|remedy| line(style, "", &format!("remedy: {remedy}")));
    }
}
