use crate::base::error::Result;
use crate::base::text::cut;
use crate::cli::driver::{Driver, Preview};
use crate::cli::ui::{Ui, table};
use crate::cli::{Context, Exit};
use crate::engine::Workspace;
use crate::model::item::Kind;
use crate::model::platform::Scope;
use crate::ops::add::{self, Choice, Located, Typed};
use crate::state::site::Site;

/// Add skills and agents from a git repository, a folder or the bundled pack
///
/// Picking none, off a terminal, takes every item and follows upstream's additions.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry add ../team-skills\n  skillfoundry add owner/repo --skill pdf --as team-pdf\n  skillfoundry add bundled --list"
)]
pub struct Args {
    /// `owner/repo[@skill][#ref]`, a git or forge URL, a folder, `bundled`, or a source in the manifest
    source: String,
    /// A skill to take
    #[arg(short, long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    skill: Vec<String>,
    /// An agent to take
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    agent: Vec<String>,
    /// Take every item, and follow upstream's additions
    #[arg(long, conflicts_with_all = ["skill", "agent"])]
    all: bool,
    /// Install the one picked item under another name
    #[arg(long = "as", value_name = "NAME")]
    alias: Option<String>,
    /// The branch, tag or commit to follow
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// Look only in this folder of the source
    #[arg(long, value_name = "PATH")]
    path: Option<String>,
    /// Leave out files that match a `.gitignore` pattern
    #[arg(long, value_name = "PATTERN")]
    exclude_files: Vec<String>,
    /// Show what the source has, and install nothing
    #[arg(short, long)]
    list: bool,
    #[command(flatten)]
    preview: Preview,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let typed = Typed {
        source: args.source,
        reference: args.reference,
        path: args.path,
        exclude_files: args.exclude_files,
    };
    if args.list {
        let site = context.site().or_else(|_| Site::at(&context.env.cwd, Scope::Project))?;
        let workspace = Workspace::read(&context.env, &site)?;
        return Ok(list(
            context.ui,
            &workspace,
            &add::locate(&workspace, &context.sources(), &typed)?,
        ));
    }
    let mut choice =
        Choice { skills: args.skill, agents: args.agent, all: args.all, alias: args.alias };
    let finished = Driver::open(context, &context.site()?, args.preview)?.run("add", |driver| {
        let workspace = &driver.session.workspace;
        let located = add::locate(workspace, &driver.sources, &typed)?;
        let has_picked = choice.all
            || !choice.skills.is_empty()
            || !choice.agents.is_empty()
            || located.skill.is_some();
        if !has_picked && located.source.offers.len() > 1 && context.ui.can_prompt() {
            pick(context.ui, workspace, &located, &mut choice)?;
        }
        located.request(workspace, &choice)
    })?;
    Ok(finished.exit())
}

fn list(ui: Ui, workspace: &Workspace, located: &Located) -> Exit {
    let items = located.list(workspace);
    let errors: Vec<_> =
        located.source.unreadable.iter().map(|unreadable| &unreadable.error).collect();
    if ui.json {
        ui.print_json(&serde_json::json!({ "items": items, "errors": errors }));
    } else {
        let row = |it: &add::Listed| {
            vec![
                it.id.kind.to_string(),
                it.id.name.to_string(),
                if it.installed { "installed" } else { "" }.to_owned(),
                cut(&it.description, 80),
            ]
        };
        ui.raw(&table(&items.iter().map(row).collect::<Vec<_>>()));
        errors.iter().for_each(|error| ui.error(error));
    }
    Exit::findings_if(!errors.is_empty())
}

fn pick(ui: Ui, workspace: &Workspace, located: &Located, choice: &mut Choice) -> Result<()> {
    let items: Vec<_> =
        located.list(workspace).into_iter().filter(|item| !item.installed).collect();
    let everything = ("Everything, and whatever is added later".to_owned(), false);
    let label = |it: &add::Listed| {
        (cut(&format!("{} {}: {}", it.id.kind, it.id.name, it.description), 70), false)
    };
    let picked = ui.pick(
        "What should be added?",
        &[everything].into_iter().chain(items.iter().map(label)).collect::<Vec<_>>(),
    )?;
    match picked.first() {
        None => {
            return Err(crate::base::error::Error::new("nothing was picked")
                .hint("press space on each item, then enter; or pass `--all`"));
        }
        Some(0) => choice.all = true,
        Some(_) => {
            for id in picked.into_iter().map(|index| &items[index - 1].id) {
                if id.kind == Kind::Skill { &mut choice.skills } else { &mut choice.agents }
                    .push(id.name.to_string());
            }
        }
    }
    Ok(())
}
