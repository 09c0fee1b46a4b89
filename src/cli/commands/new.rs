use crate::base::error::{Error, Result};
use crate::cli::driver::{Driver, Preview};
use crate::cli::personal::Local;
use crate::cli::{Context, Exit};
use crate::engine::{Mode, Request, Workspace};
use crate::manifest::Manifest;
use crate::model::item::{Item, ItemId, Kind};
use crate::model::name::Name;
use crate::model::platform::Scope;
use crate::ops::own;
use crate::state::installation::Installation;
use crate::sys::files;

/// Start a skill, an agent, a rule, an MCP server or a hook
///
/// In a project it goes into `.skillfoundry/` and is installed. Elsewhere it goes into `skills/`,
/// `agents/`, `rules/`, `mcp.json` or `hooks/`.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry new skill deploy-staging\n  skillfoundry new agent sql-reviewer\n  skillfoundry new rule api --paths 'src/api/**'"
)]
pub(crate) struct Args {
    /// What to start
    #[arg(value_parser = ["skill", "agent", "rule", "mcp", "hook"])]
    kind: String,
    /// Lower-case words joined by hyphens
    name: String,
    /// When to use it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<String>,
    /// For a rule, a glob of the files that it is for [default: always on]
    #[arg(long, value_name = "GLOB")]
    paths: Vec<String>,
    #[command(flatten)]
    preview: Preview,
    #[command(flatten)]
    layer: Local,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let kind = Kind::ALL.into_iter().find(|kind| kind.as_str() == args.kind);
    let kind = kind.expect("clap allows only the names of kinds");
    if !args.paths.is_empty() && args.kind != "rule" {
        return Err(Error::new("only a rule has `--paths`").hint("leave it out"));
    }
    let id = ItemId { kind, name: Name::new(&args.name)? };
    let said = own::Starter { description: args.description, paths: args.paths };
    let starter = |workspace: &Workspace| own::starter(workspace, &id, &said);
    if !args.layer.local
        && let Some(installation) = pack_around(context)?
    {
        let files = starter(&Workspace::read(&context.env, &installation)?)?;
        let path = own::path_in_pack(&id)?;
        let item = Item::new(id, Some(path), files);
        return in_pack(&installation, &item, args.preview, context);
    }
    let installation = args.layer.installation(context, &[])?;
    let mut driver = Driver::open(context, &installation, args.preview)?;
    let workspace = &driver.session.workspace;
    let item = starter(workspace).and_then(|files| own::item(workspace, &id, files));
    let main = item.as_ref().map(|item| installation.path(&item.source_path(kind.main_file())));
    let main = files::shown(&main.unwrap_or_default(), &context.env.cwd);
    driver.json.insert("path".into(), main.as_str().into());
    let finished = driver.run("new", |driver| {
        let (workspace, item, mut request) = (&driver.session.workspace, item?, Request::default());
        own::refuse_existing(&installation.root, &item)?;
        own::save(workspace, item, &mut request).map(|()| request)
    })?;
    if finished.was_applied && !context.ui.json {
        context.ui.out(&main);
        let global = if context.global { " --global" } else { "" };
        // Lint skips what git ignores, unless it is named.
        let lint = if args.layer.local { &format!(" {main}") } else { global };
        context.ui.hint(format!(
            "write it there, then run `skillfoundry sync{global}` and `skillfoundry lint{lint}`"
        ));
    }
    Ok(finished.exit)
}

/// The pack that the item goes into, unless this is a project. A manifest that names no host and
/// no source, as one with only `[lint]`, is a pack's.
fn pack_around(context: &Context) -> Result<Option<Installation>> {
    if context.global {
        return Ok(None);
    }
    let Some(installation) = Installation::around(&context.env)? else {
        return Installation::at(&context.env.cwd, Scope::Project).map(Some);
    };
    let manifest = Manifest::read(&installation.root)?;
    let is_pack = manifest.is_some_and(|it| it.platforms.is_empty() && it.sources.is_empty());
    Ok(is_pack.then_some(installation))
}

fn in_pack(
    installation: &Installation,
    item: &Item,
    preview: Preview,
    context: &Context,
) -> Result<Exit> {
    own::refuse_existing(&installation.root, item)?;
    let writes = preview.mode() == Mode::Write;
    if writes {
        for (path, blob) in own::source_files(&installation.root, item, &[])? {
            files::write_atomically(&path, blob.bytes().unwrap_or_default())?;
        }
    }
    let path = item.source_path(item.id.kind.main_file());
    if context.ui.json {
        context.ui.print_json(&serde_json::json!({ "path": path, "applied": writes }));
    } else {
        context.ui.out(&path);
    }
    context.ui.hint(if writes {
        "write it there, then run `skillfoundry lint`"
    } else {
        "nothing was written"
    });
    Ok(Exit::findings_if(preview.check))
}
