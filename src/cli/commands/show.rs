use crate::base::error::Result;
use crate::base::text::short_list;
use crate::cli::library_entry::Shown;
use crate::cli::library_entry::states;
use crate::cli::ui::table;
use crate::cli::{Context, Exit};
use crate::library::{Layer, Library};
use crate::model::item::Kind;
use crate::ops::origin_of;

/// Show an item: where it comes from, its files and its text
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  skillfoundry show prd\n  skillfoundry show agent:reviewer")]
pub(crate) struct Args {
    /// Its name, or `KIND:NAME`, such as `rule:style`
    #[arg(value_name = "ITEM")]
    name: String,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let ui = context.ui;
    let library = Library::read(&context.env, context.global)?;
    let entry = library.find(&args.name)?;
    let shown = Shown::new(context, &library, entry, &states(context, &library, &[&entry.id])?);
    let files = library.files(entry)?;
    let main = files.get(entry.id.kind.main_file()).and_then(|blob| blob.text()).unwrap_or("");
    let workspace = if shown.managed { library.workspace(entry.layer) } else { None };
    let origin = workspace.and_then(|workspace| origin_of(workspace, &entry.id));
    let names: Vec<_> = if entry.id.kind.is_folder() { files.keys().collect() } else { Vec::new() };
    if ui.json {
        let mut json = serde_json::json!(shown);
        json["origin"] = origin.into();
        json["text"] = main.into();
        json["files"] = serde_json::json!(names);
        ui.print_json(&json);
        return Ok(Exit::Done);
    }
    let source = match (entry.layer, origin) {
        (Layer::Bundled, _) => "bundled, and not installed".to_owned(),
        (_, Some(origin)) => format!("{} ({origin})", shown.source),
        (_, None) => shown.source.to_owned(),
    };
    let loaded = (entry.id.kind == Kind::Skill).then(|| shown.when_loaded());
    let rows = [
        (entry.id.kind.as_str(), entry.id.name.to_string()),
        ("scope", entry.layer.as_str().to_owned()),
        ("source", source),
        ("state", shown.state_cell()),
        ("copies", shown.paths.join(", ")),
        ("files", short_list(&names, if ui.verbose { usize::MAX } else { 12 })),
        ("shadowing", shown.shadowing.join("; ")),
        ("last loaded", loaded.unwrap_or_default()),
    ];
    let rows = rows.into_iter().filter(|(_, value)| !value.is_empty());
    ui.raw(&table(&rows.map(|(key, value)| vec![key.to_owned(), value]).collect::<Vec<_>>()));
    ui.out(format!("\n{}", main.trim_end()));
    Ok(Exit::Done)
}
