use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::base::error::{Error, Result};
use crate::base::text::short_list;
use crate::cli::driver::{Driver, Preview};
use crate::cli::personal::Local;
use crate::cli::ui::{Ui, table};
use crate::cli::{Context, Exit, adoption};
use crate::engine::{Mode, Request, Workspace};
use crate::model::item::Kind;
use crate::model::platform::Scope;
use crate::ops::init::{self, Options, Recommendation};
use crate::ops::{adopt, catalog, dotfiles, personal};
use crate::plan::{Action, Plan};
use crate::state::installation::Installation;

/// Set a project up and install the bundled skills and agents
///
/// Safe to repeat: `--platform` then adds hosts.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry init\n  skillfoundry init my-app --platform claude,codex"
)]
pub(crate) struct Args {
    /// The project's folder, made if need be [default: the working folder]
    #[arg(value_name = "DIR", conflicts_with = "global")]
    dir: Option<PathBuf>,
    /// Hosts to install for, or `all` [default: the detected hosts, else all]
    #[arg(short, long, value_name = "PLATFORM", value_delimiter = ',')]
    platform: Vec<String>,
    /// With `--global`, set the library up from a copy of another machine's
    #[arg(long, value_name = "DIR", conflicts_with_all = ["platform", "bare", "local", "dry_run", "check"])]
    from: Option<PathBuf>,
    /// Leave the bundled pack out
    #[arg(long)]
    bare: bool,
    #[command(flatten)]
    preview: Preview,
    #[command(flatten)]
    layer: Local,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let env = &context.env;
    let ui = context.ui;
    if let Some(folder) = &args.from {
        return from_dotfiles(context, folder);
    }
    if args.layer.local {
        if args.dir.is_some() {
            return Err(
                Error::new("`--local` is for the project that you are in").hint("use `-C DIR`")
            );
        }
        let driver = Driver::open(context, &args.layer.installation(context, &[])?, args.preview)?;
        let request =
            |driver: &Driver| personal::add_platforms(&driver.session.workspace, &args.platform);
        return Ok(driver.run("init", request)?.exit);
    }
    let installation = if context.global {
        Installation::global(env)?
    } else {
        Installation::at(&env.cwd.join(args.dir.unwrap_or_default()), Scope::Project)?
    };
    if installation.root.is_file() {
        return Err(Error::new(format!("`{}` is a file", installation.root.display()))
            .hint("give a folder"));
    }
    // Every question comes before the first write, so that giving up leaves nothing behind.
    let before = Workspace::read(env, &installation).or_else(|_| {
        Ok::<_, Error>(context.session(&installation, args.preview.mode())?.workspace)
    })?;
    before.platforms.choose(&args.platform)?;
    let is_new = before.manifest_file.text.is_none();
    let mut options = Options { platforms: args.platform, bare: args.bare, extra: Vec::new() };
    if options.platforms.is_empty() && is_new {
        options.platforms = pick_platforms(ui, &before)?;
    }
    let adopts = is_new && offer_adoption(ui, &before, &mut options)?;
    let stacks = if installation.scope == Scope::Project {
        crate::stack::detect(&installation.root)
    } else {
        Vec::new()
    };
    let mut recommended =
        if options.bare || !is_new { Vec::new() } else { init::recommendations(&before, &stacks) };
    recommended.retain(|it| it.evidence.is_some() || (stacks.is_empty() && ui.can_prompt()));
    if ui.can_prompt() && !recommended.is_empty() {
        let choices: Vec<_> = recommended
            .iter()
            .map(|it| (format!("{}: {}", it.id.name, reason(it)), it.evidence.is_some()))
            .collect();
        let picked = ui.pick("Which of these skills too?", &choices)?;
        options.extra = picked.into_iter().map(|index| recommended[index].id.clone()).collect();
        recommended.clear();
    }

    let was_there = installation.root.exists();
    let mut driver = Driver::open(context, &installation, args.preview)?;
    driver.always_confirms = true;
    driver.json.insert("recommended".into(), serde_json::json!(recommended));
    let packs = if is_new { catalog::for_stacks(&stacks) } else { Vec::new() };
    driver.json.insert("catalog".into(), serde_json::json!(packs));
    let finished = if adopts {
        let workspace = &driver.session.workspace;
        let all = adopt::Options { all: true, ..adopt::Options::default() };
        let adoption = init::request(workspace, &options)
            .and_then(|request| adopt::from_hand(workspace, &driver.sources, &all, request));
        adoption::finish(driver, "init", adoption)
    } else {
        driver.run("init", |driver| init::request(&driver.session.workspace, &options))
    };
    if !was_there && !installation.is_set_up() {
        let _ = fs_err::remove_dir(&installation.root);
    }
    let finished = finished?;
    if finished.was_applied {
        context.register(&installation);
    }
    if finished.was_applied && !ui.json && !ui.quiet {
        let session = context.session(&installation, Mode::Read)?;
        next_steps(ui, &session.workspace, &finished.plan, &recommended)?;
        for pack in &packs {
            ui.status(format!(
                "From others, for {} ({}): `{}`",
                pack.name,
                pack.license,
                pack.add_command()
            ));
        }
    }
    Ok(finished.exit)
}

fn from_dotfiles(context: &Context, folder: &std::path::Path) -> Result<Exit> {
    if !context.global {
        return Err(
            Error::new("`--from` sets up your user-level library").hint("pass `--global` too")
        );
    }
    let installation = Installation::global(&context.env)?;
    let changes = dotfiles::changes(&installation, &context.env.cwd.join(folder))?;
    context
        .session(&installation, Mode::Write)?
        .apply(&Plan { changes, ..Plan::default() }, "init")?;
    let driver = Driver::open(context, &installation, Preview::default())?;
    Ok(driver.run("sync", |_| Ok(Request::default()))?.exit)
}

fn pick_platforms(ui: Ui, workspace: &Workspace) -> Result<Vec<String>> {
    let all = workspace.platforms.all();
    let ticked = init::default_platforms(workspace);
    let choices: Vec<_> = all.iter().map(|it| (it.name.clone(), ticked.contains(&it))).collect();
    let picked = ui.pick("Which hosts do you use?", &choices)?;
    if picked.is_empty() {
        return Err(Error::new("no host was picked")
            .hint("press space on each host that you use, then enter"));
    }
    Ok(picked.into_iter().map(|index| all[index].id.clone()).collect())
}

/// Says what the project has already. Returns whether a person wants that adopted, and asks
/// whether they want the bundled pack beside it.
fn offer_adoption(ui: Ui, workspace: &Workspace, options: &mut Options) -> Result<bool> {
    let found = adopt::hand_written(workspace);
    if found.is_empty() || ui.json {
        return Ok(false);
    }
    ui.status(format!("Hand-written items are here already, in {}.", short_list(&found, 5)));
    if !ui.can_prompt() {
        if !options.bare {
            ui.status("`skillfoundry adopt --all` brings them to every host, and `init --bare` leaves the bundled pack out.");
        }
        return Ok(false);
    }
    let adopts = ui.confirm("Bring them to every host, as `adopt --all` does?", true)?;
    if !options.bare {
        options.bare =
            !ui.confirm("Install the bundled pack too? `--bare` leaves it out.", true)?;
    }
    Ok(adopts)
}

fn reason(recommendation: &Recommendation) -> String {
    match &recommendation.evidence {
        Some(file) => format!("the project has `{file}`"),
        None => format!("for {}", recommendation.stacks.join(", ")),
    }
}

fn next_steps(
    ui: Ui,
    workspace: &Workspace,
    plan: &Plan,
    recommended: &[Recommendation],
) -> Result<()> {
    let skills = || {
        workspace.lock.entries.keys().filter(|id| id.kind == Kind::Skill).map(|id| id.name.as_str())
    };
    let example =
        skills().find(|name| *name == "prd").or_else(|| skills().next()).unwrap_or("NAME");
    let targets = workspace.renderer(&workspace.manifest.platforms)?.targets;
    let row = |target: &crate::render::targets::Target| {
        let folders: Vec<&str> =
            Kind::ALL.into_iter().filter_map(|kind| Some(target.slot(kind)?.location())).collect();
        let host = &target.platform;
        let mut steps = Vec::new();
        if let Some(step) = &host.trust
            && workspace.installation.scope == Scope::Project
        {
            steps.push(format!("{step}; then "));
        }
        if let Some(what) = &host.invoke {
            steps.push(format!("type `{}`", what.replace("{name}", example)));
        }
        vec![format!("  {}", host.name), folders.join(", "), steps.concat()]
    };
    ui.raw_status(&format!("\n{}\n", table(&targets.0.iter().map(row).collect::<Vec<_>>())));
    for it in recommended {
        ui.status(format!(
            "Recommended, as {}: `skillfoundry add bundled --skill {}`",
            reason(it),
            it.id.name
        ));
    }
    if workspace.installation.scope == Scope::Global {
        return Ok(());
    }
    let gate = &workspace.manifest.gate;
    let commands = crate::manifest::gate::Tier::ALL.iter().flat_map(|tier| gate.commands(*tier));
    let missing =
        crate::stack::missing_tools(commands, &workspace.installation.root, &workspace.env);
    if let Some(warning) = crate::stack::missing_tools_warning(&missing) {
        ui.warn(warning);
    }
    let hand_written = adopt::hand_written(workspace);
    if adopt::has_other_install(workspace) {
        ui.status("Another tool has installed skills here: `skillfoundry adopt` takes them over.");
    } else if !hand_written.is_empty() {
        ui.status(format!(
            "Not managed: {}. `skillfoundry adopt --all` brings them to every host.",
            short_list(&hand_written, 5)
        ));
    }
    if plan.outcomes.iter().any(|outcome| outcome.action == Action::Added) {
        ui.status("The gate's hooks are opt-in: `skillfoundry hook install` turns them on.");
    }
    if let Some(remedy) = crate::release::OnPath::check(&workspace.env).remedy() {
        ui.status(format!(
            "Agents will run `skillfoundry`, which is not on your `PATH`: {remedy}."
        ));
    }
    let top = |change: &crate::plan::Change| {
        workspace.installation.label(&change.path).split('/').next().map(str::to_owned)
    };
    let to_commit: BTreeSet<String> = plan.visible_changes().filter_map(top).collect();
    if !to_commit.is_empty() {
        ui.status(format!("Commit: {}", to_commit.into_iter().collect::<Vec<_>>().join(" ")));
    }
    Ok(())
}
