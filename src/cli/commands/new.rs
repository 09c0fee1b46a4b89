use crate::base::error::Result;
use crate::cli::driver::{Driver, Preview};
use crate::cli::{Context, Exit};
use crate::engine::{Mode, Request, Workspace};
use crate::manifest::Manifest;
use crate::model::item::{Item, ItemId, Kind};
use crate::model::name::Name;
use crate::model::platform::Scope;
use crate::ops::own;
use crate::state::site::Site;
use crate::sys::files;

/// Start a skill or an agent
///
/// In a project it goes into `.skillfoundry/` and is installed. Elsewhere it goes into `skills/` or
/// `agents/`.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry new skill deploy-staging\n  skillfoundry new agent sql-reviewer"
)]
pub struct Args {
    /// What to start
    #[arg(value_parser = ["skill", "agent"])]
    kind: String,
    /// Lower-case words joined by hyphens
    name: String,
    /// When to use it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<String>,
    #[command(flatten)]
    preview: Preview,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let kind = if args.kind == "skill" { Kind::Skill } else { Kind::Agent };
    let id = ItemId { kind, name: Name::new(&args.name)? };
    let starter = |workspace: &Workspace| own::starter(workspace, &id, args.description.as_deref());
    if let Some(site) = pack_around(context)? {
        let files = starter(&Workspace::read(&context.env, &site)?)?;
        let path = own::path_in_pack(&id)?;
        let item = Item::new(id, Some(path), files);
        return in_pack(&site, &item, args.preview, context);
    }
    let site = context.site()?;
    let mut driver = Driver::open(context, &site, args.preview)?;
    let workspace = &driver.session.workspace;
    let item = starter(workspace).and_then(|files| own::item(workspace, &id, files));
    let main = item.as_ref().map(|item| site.path(&item.source_path(kind.main_file())));
    let main = files::shown(&main.unwrap_or_default(), &context.env.cwd);
    driver.json.insert("path".into(), main.as_str().into());
    let finished = driver.run("new", |driver| {
        let (workspace, item, mut request) = (&driver.session.workspace, item?, Request::default());
        own::refuse_existing(&site.root, &item)?;
        own::save(workspace, item, &mut request).map(|()| request)
    })?;
    if finished.was_applied && !context.ui.json {
        context.ui.out(&main);
        context.ui.hint("write it there, then run `skillfoundry sync` and `skillfoundry lint`");
    }
    Ok(finished.exit())
}

/// The pack that the item goes into, unless this is a project. A manifest that names no host and
/// no source, as one with only `[lint]`, is a pack's.
fn pack_around(context: &Context) -> Result<Option<Site>> {
    if context.global {
        return Ok(None);
    }
    let Some(site) = Site::around(&context.env)? else {
        return Site::at(&context.env.cwd, Scope::Project).map(Some);
    };
    let manifest = Manifest::read(&site.root)?;
    let is_pack = manifest.is_some_and(|it| it.platforms.is_empty() && it.sources.is_empty());
    Ok(is_pack.then_some(site))
}

fn in_pack(site: &Site, item: &Item, preview: Preview, context: &Context) -> Result<Exit> {
    own::refuse_existing(&site.root, item)?;
    let writes = preview.mode() == Mode::Write;
    for file in own::file_paths(&site.root, item).filter(|_| writes) {
        let (path, blob) = file?;
        files::write_atomically(&path, blob.bytes().unwrap_or_default())?;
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
