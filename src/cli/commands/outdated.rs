use std::path::Path;

use serde_json::{Value, json};

use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::cli::all_projects::Reach;
use crate::cli::paths::{short_commit, shown};
use crate::cli::ui::table;
use crate::cli::{Context, Exit};
use crate::engine::{Mode, Session, Sources};
use crate::model::name::Name;
use crate::model::platform::Scope;
use crate::ops::outdated::{self, Outdated, Versions};
use crate::ops::projects::{self, Project};
use crate::state::installation::Installation;

/// Show each source's locked, wanted and newest version, and exit 1 if one is behind
///
/// `wanted` is what `update` would take. `newest` looks past a pin or a range.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  skillfoundry outdated\n  skillfoundry outdated --all --json")]
pub(crate) struct Args {
    /// Sources to check [default: all]
    #[arg(value_name = "SOURCE")]
    names: Vec<String>,
    #[command(flatten)]
    reach: Reach,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    if context.offline {
        return Err(
            Error::new("only a source's remote knows what is newest").hint("leave `--offline` out")
        );
    }
    let Args { names, reach } = args;
    if let Some(projects) = reach.projects(context)? {
        return Ok(in_projects(context, &projects, &names, &reach.flag()));
    }
    let ui = context.ui;
    let workspace = context.session(&context.installation()?, Mode::Read)?.workspace;
    let known = &workspace.manifest.sources;
    let Outdated { sources, errors } = outdated::check(&workspace, &context.sources(), &names);
    let is_known = |name: &str| {
        known.contains_key(name) || sources.iter().any(|it| it.source.as_str() == name)
    };
    if errors.is_empty()
        && let Some(name) = names.iter().find(|name| !is_known(name))
    {
        let error = Error::new(format!("the manifest has no source `{name}`"));
        return Err(error.suggest(name, known.keys().map(Name::as_str)));
    }
    if ui.json {
        ui.print_json(&json!({ "sources": sources, "errors": errors }));
    } else if !sources.is_empty() {
        ui.raw(&table(&[vec![heading()], sources.iter().map(row).collect()].concat()));
    }
    Ok(conclude(context, &sources.iter().collect::<Vec<_>>(), &errors, ""))
}

fn in_projects(context: &Context, projects: &[Project], names: &[String], reach: &str) -> Exit {
    let sources = context.sources();
    let check = |project: &Project| {
        in_project(context, &project.root, &sources, names)
            .unwrap_or_else(|error| Outdated { sources: Vec::new(), errors: vec![error] })
    };
    let results = projects::map(projects, sources.may_prompt(), check);
    let mut rows = vec![[vec!["PROJECT".to_owned()], heading()].concat()];
    let mut entries: Vec<Value> = Vec::new();
    let mut by_project = Vec::new();
    let mut failures: Vec<(&Error, Vec<String>)> = Vec::new();
    for (project, result) in projects.iter().zip(&results) {
        let place = shown(&context.env, &project.root);
        for versions in &result.sources {
            rows.push([vec![place.clone()], row(versions)].concat());
            let mut entry = json!(versions);
            entry["root"] = project.root.to_string_lossy().into();
            entries.push(entry);
        }
        for error in &result.errors {
            match failures.iter_mut().find(|(known, _)| *known == error) {
                Some((_, places)) => places.push(place.clone()),
                None => failures.push((error, vec![place.clone()])),
            }
        }
        let root = project.root.to_string_lossy();
        by_project
            .push(json!({ "root": root, "sources": result.sources, "errors": result.errors }));
    }
    let in_places = |(error, places): (&Error, Vec<String>)| {
        error.clone().context(format!("in {}", crate::base::text::short_list(&places, 3)))
    };
    let mut errors: Vec<Error> = failures.into_iter().map(in_places).collect();
    let all: Vec<&Versions> = results.iter().flat_map(|result| &result.sources).collect();
    if errors.is_empty() {
        let unknown = names.iter().filter(|name| !all.iter().any(|it| it.source.as_str() == *name));
        errors.extend(unknown.map(|name| Error::new(format!("no project has a source `{name}`"))));
    }
    if context.ui.json {
        let report = json!({ "sources": entries, "projects": by_project, "errors": errors });
        context.ui.print_json(&report);
    } else if !all.is_empty() {
        context.ui.raw(&table(&rows));
    }
    conclude(context, &all, &errors, reach)
}

fn in_project(
    context: &Context,
    root: &Path,
    sources: &Sources,
    names: &[String],
) -> Result<Outdated> {
    let installation = Installation::at(root, Scope::Project)?;
    if !installation.is_set_up() {
        return Err(Error::new("the project is gone")
            .hint("`skillfoundry projects prune` forgets the projects that are gone"));
    }
    let session =
        Session::open(&context.env, &installation, Mode::Read, || context.announce_wait())?;
    Ok(outdated::check(&session.workspace, sources, names))
}

fn heading() -> Vec<String> {
    ["SOURCE", "LOCKED", "WANTED", "NEWEST"].map(str::to_owned).into()
}

fn row(versions: &Versions) -> Vec<String> {
    let locked = versions.locked.as_deref().unwrap_or("-");
    let mark = match versions {
        Versions { tag_moved: true, .. } => "behind: the tag was moved",
        Versions { behind: true, .. } => "behind",
        _ => "",
    };
    let [locked, wanted, newest] = [locked, &versions.wanted, &versions.newest].map(short_commit);
    [versions.source.as_str(), locked, wanted, newest, mark].map(str::to_owned).into()
}

/// `reach` is the flag that takes a hinted command to the same projects.
fn conclude(context: &Context, all: &[&Versions], errors: &[Error], reach: &str) -> Exit {
    let ui = context.ui;
    let behind: Vec<_> = all.iter().filter(|versions| versions.behind).collect();
    if !ui.json {
        for error in errors {
            ui.error(error);
        }
        if !behind.is_empty() {
            ui.status(format!("Behind: {} of {}", behind.len(), count(all.len(), "source")));
        } else if errors.is_empty() {
            ui.status(format!("Up to date: {}", count(all.len(), "source")));
        }
        if let Some(pinned) = behind.iter().find(|it| it.wanted != it.newest) {
            let Versions { source, newest, .. } = pinned;
            ui.hint(format!("`skillfoundry update {source} --to {newest}{reach}` moves a pin"));
        }
        if let Some(Versions { source, wanted, .. }) = behind.iter().find(|it| it.tag_moved) {
            ui.hint(format!(
                "upstream has changed what {wanted} holds; review that with `skillfoundry diff {source} --upstream`"
            ));
        }
    }
    Exit::findings_if(!behind.is_empty() || !errors.is_empty())
}
