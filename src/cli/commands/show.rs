use crate::base::error::{Error, Result};
use crate::base::text::short_list;
use crate::cli::library_entry::Shown;
use crate::cli::library_entry::states;
use crate::cli::ui::table;
use crate::cli::{Context, Exit, source_arg};
use crate::library::{Layer, Library};
use crate::model::item::Kind;
use crate::model::risk;
use crate::ops::facts::Assessor;
use crate::ops::origin_of;

/// Show an item: where it comes from, its files and its text
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry show prd\n  skillfoundry show agent:reviewer\n  skillfoundry show owner/repo@pdf"
)]
pub(crate) struct Args {
    /// Its name, or `KIND:NAME`, such as `rule:style`. `SOURCE@NAME` looks into a source
    #[arg(value_name = "ITEM")]
    name: String,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    if let Some((source, name)) = args.name.rsplit_once('@') {
        return in_source(context, source, name);
    }
    let ui = context.ui;
    let library = Library::read(&context.env, context.global)?;
    let entry = library.find(&args.name)?;
    let shown = Shown::new(context, &library, entry, &states(context, &library, &[&entry.id])?);
    let files = library.files(entry).map_err(|error| {
        if shown.disabled {
            error.hint(format!("it is turned off; run `skillfoundry enable {}`", entry.id.name))
        } else {
            error
        }
    })?;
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
    print(ui, rows, main);
    Ok(Exit::Done)
}

fn in_source(context: &Context, typed: &str, name: &str) -> Result<Exit> {
    let ui = context.ui;
    let (workspace, resolved) = source_arg::look_into(context, typed)?;
    let source = &resolved.source;
    let Some(offer) = source.offers.iter().find(|offer| offer.id.answers_to(name)) else {
        let broken = source
            .unreadable
            .iter()
            .find(|it| it.id.as_ref().is_some_and(|id| id.answers_to(name)));
        let error = Error::new(format!("`{typed}` has nothing named `{name}`"))
            .suggest(name, source.offers.iter().map(|offer| offer.id.name.as_str()));
        return Err(broken.map_or(error, |it| it.error.clone()));
    };
    let item = source.item(offer)?;
    let facts = Assessor::new(&workspace, source)?.facts(item);
    let main = item.main_text().unwrap_or("");
    let names = if item.id.kind.is_folder() { item.files.keys().collect() } else { Vec::new() };
    if ui.json {
        ui.print_json(&serde_json::json!({
            "kind": item.id.kind, "name": item.id.name, "source": typed, "path": item.path,
            "files": names, "tokens": facts.tokens, "license": facts.license, "risks": facts.risks,
            "text": main,
        }));
        return Ok(Exit::Done);
    }
    let rows = [
        (item.id.kind.as_str(), item.id.name.to_string()),
        ("source", format!("{typed} ({})", offer.path_text())),
        ("files", short_list(&names, if ui.verbose { usize::MAX } else { 12 })),
        ("cost", facts.tokens.to_string()),
        ("licence", facts.license.unwrap_or_else(|| "none found".to_owned())),
        ("risks", risk::list(&facts.risks)),
    ];
    print(ui, rows, main);
    Ok(Exit::Done)
}

fn print<'a>(
    ui: crate::cli::ui::Ui,
    rows: impl IntoIterator<Item = (&'a str, String)>,
    main: &str,
) {
    let rows = rows.into_iter().filter(|(_, value)| !value.is_empty());
    ui.raw(&table(&rows.map(|(key, value)| vec![key.to_owned(), value]).collect::<Vec<_>>()));
    ui.out(format!("\n{}", main.trim_end()));
}
