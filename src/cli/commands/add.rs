use crate::base::error::{Error, Result};
use crate::base::text::{cut, printable};
use crate::cli::driver::{Driver, Preview};
use crate::cli::personal::Local;
use crate::cli::picker::{self, Row};
use crate::cli::ui::{Ui, table};
use crate::cli::{Context, Exit, connect, source_arg};
use crate::engine::parse_manifest;
use crate::engine::{Mode, Request, Sources, Workspace, trust};
use crate::library::Library;
use crate::model::item::Kind;
use crate::model::platform::Scope;
use crate::ops::add::{self, ItemSelection, ListedItem, ListedPlugin, ResolvedSource, SourceArg};
use crate::ops::facts;
use crate::plan::{Outcome, Plan};
use crate::state::installation::Installation;

/// Add skills, agents, rules, MCP servers and hooks from git, a folder or the bundled pack
///
/// Naming no item, off a terminal, takes every skill and agent, and follows upstream's additions.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry add ../team-skills\n  skillfoundry add owner/repo --skill pdf --as team-pdf\n  skillfoundry add owner/marketplace --plugin code-review\n  skillfoundry add bundled --list"
)]
pub(crate) struct Args {
    /// `owner/repo[@skill][#ref]`, a git URL or a repository's web page, a folder, `bundled`, or a source in the manifest
    source: String,
    /// A skill to take, or a pattern such as `'aws-*'`
    #[arg(short, long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    skill: Vec<String>,
    /// An agent to take, or a pattern
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    agent: Vec<String>,
    /// A rule to take, or a pattern such as `'*'`
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    rule: Vec<String>,
    /// An MCP server to take, or a pattern
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    mcp: Vec<String>,
    /// A hook to take, or a pattern
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    hook: Vec<String>,
    /// A plugin to take whole, from this repository or from one that its marketplace names
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    plugin: Vec<String>,
    /// Take every skill and agent, and follow upstream's additions
    #[arg(long, conflicts_with_all = ["skill", "agent", "plugin"])]
    all: bool,
    /// Install the one picked item under another name
    #[arg(long = "as", value_name = "NAME")]
    alias: Option<String>,
    /// The branch, tag or commit to follow
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// Follow the newest tag in a range, such as `^1.2`
    #[arg(long, value_name = "RANGE", conflicts_with = "reference")]
    version: Option<String>,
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
    #[command(flatten)]
    layer: Local,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let typed = SourceArg {
        source: args.source,
        reference: args.reference,
        version: args.version,
        plugins: args.plugin.clone(),
        path: args.path,
        exclude_files: args.exclude_files,
    };
    if args.list {
        let installation = context
            .installation()
            .or_else(|_| Installation::at(&context.env.cwd, Scope::Project))?;
        let workspace = Workspace::read(&context.env, &installation)?;
        let resolved = locate(&workspace, &context.sources(), &typed, args.preview)?;
        return list(context.ui, &workspace, &resolved);
    }
    let picks = [
        (Kind::Skill, args.skill),
        (Kind::Agent, args.agent),
        (Kind::Rule, args.rule),
        (Kind::Mcp, args.mcp),
        (Kind::Hook, args.hook),
    ];
    let items = picks
        .into_iter()
        .flat_map(|(kind, words)| words.into_iter().map(move |it| (kind, it)))
        .collect();
    let mut selection =
        ItemSelection { items, plugins: args.plugin, all: args.all, alias: args.alias };
    let mut driver = Driver::open(context, &args.layer.installation(context, &[])?, args.preview)?;
    let mut request = || {
        let workspace = &driver.session.workspace;
        let resolved = locate(workspace, &driver.sources, &typed, args.preview)?;
        let is_open = !selection.is_made(&resolved) && !resolved.is_adjusted;
        if is_open && resolved.source.offers.len() > 1 && context.ui.can_prompt() {
            pick(context.ui, workspace, &resolved, &mut selection)?;
        }
        add::request(workspace, &driver.sources, &resolved, &selection)
    };
    let plan = request().and_then(|request| plan_with_costs(&mut driver, &request));
    let finished = driver.finish("add", plan)?;
    // Every host but Claude reaches a hook through `skillfoundry hook run`.
    let is_new_hook = |it: &Outcome| it.id.kind == Kind::Hook && !it.is_installed;
    if finished.was_applied && finished.plan.outcomes.iter().any(is_new_hook) {
        connect::warn_unless_on_path(context);
    }
    Ok(finished.exit)
}

/// Says what the new items cost, before anyone is asked to agree.
fn plan_with_costs(driver: &mut Driver, request: &Request) -> Result<Plan> {
    let context = driver.context;
    let mut plan = driver.plan(request)?;
    let workspace = &driver.session.workspace;
    let manifest =
        parse_manifest(&workspace.installation, request.manifest.as_deref().unwrap_or(""))?;
    let additions = facts::additions(workspace, &manifest, &driver.sources, &plan)?;
    // A library that cannot be read is for `list` and `doctor` to report.
    if let Ok(library) = Library::read(&context.env, context.global) {
        plan.notes.extend(facts::budget_warnings(&library, &manifest, &additions));
    }
    source_arg::print_costs(context.ui, &additions);
    driver.json.insert("added".into(), serde_json::json!(additions));
    Ok(plan)
}

/// Naming a folder allows reading it, from now on unless this is a dry run.
fn locate(
    workspace: &Workspace,
    sources: &Sources,
    typed: &SourceArg,
    preview: Preview,
) -> Result<ResolvedSource> {
    let env = &workspace.env;
    let Some(folder) = trust::named_folder(env, &typed.source, typed.path.as_deref()) else {
        return add::locate(workspace, sources, typed);
    };
    sources.consent.allow(&folder);
    let resolved = add::locate(workspace, sources, typed)?;
    if preview.mode() == Mode::Write {
        trust::remember(env, &[folder])?;
    }
    Ok(resolved)
}

fn list(ui: Ui, workspace: &Workspace, resolved: &ResolvedSource) -> Result<Exit> {
    let items = add::items(workspace, resolved)?;
    let plugins = add::plugins(resolved);
    let errors: Vec<&Error> = resolved.source.unreadable.iter().map(|it| &it.error).collect();
    if ui.json {
        ui.print_json(&serde_json::json!({ "items": items, "plugins": plugins, "errors": errors }));
        return Ok(Exit::findings_if(!errors.is_empty()));
    }
    ui.raw(&by_plugin(&items, &plugins));
    source_arg::explain_facts(ui);
    for note in resolved.source.notes.iter().chain(&resolved.source.passed_over_note()) {
        ui.warn(note);
    }
    for error in &errors {
        ui.error(error);
    }
    Ok(Exit::findings_if(!errors.is_empty()))
}

/// The items of no plugin, then each plugin's, then the plugins that are elsewhere.
fn by_plugin(items: &[ListedItem], plugins: &[ListedPlugin]) -> String {
    let rows = |is_wanted: &dyn Fn(&ListedItem) -> bool| {
        let rows: Vec<_> =
            items.iter().filter(|item| is_wanted(item)).map(source_arg::item_row).collect();
        table(&rows)
    };
    let mut sections = vec![rows(&|item| item.plugins.is_empty())];
    let mut elsewhere = Vec::new();
    for plugin in plugins {
        let description = cut(&printable(&plugin.description), 80);
        if let Some(place) = &plugin.elsewhere {
            elsewhere.push(vec![plugin.name.to_string(), place.clone(), description]);
        } else {
            let heading = format!("plugin {}  {description}", plugin.name);
            let items = rows(&|item| item.plugins.contains(&plugin.name));
            sections.push(format!("{}\n{items}", heading.trim_end()));
        }
    }
    if !elsewhere.is_empty() {
        sections.push(format!("plugins from elsewhere\n{}", table(&elsewhere)));
    }
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// What a row of the picker stands for.
enum Choice<'a> {
    Everything,
    Plugin(&'a ListedPlugin),
    Item(&'a ListedItem),
}

fn pick(
    ui: Ui,
    workspace: &Workspace,
    resolved: &ResolvedSource,
    selection: &mut ItemSelection,
) -> Result<()> {
    let mut items = add::items(workspace, resolved)?;
    items.retain(|item| !item.installed);
    let plugins = add::plugins(resolved);
    let mut choices = vec![Choice::Everything];
    choices.extend(items.iter().filter(|item| item.plugins.is_empty()).map(Choice::Item));
    for plugin in &plugins {
        let mut members = items.iter().filter(|it| it.plugins.contains(&plugin.name)).peekable();
        if members.peek().is_some() {
            choices.push(Choice::Plugin(plugin));
            choices.extend(members.map(Choice::Item));
        }
    }
    let picked = picker::pick(ui, "What should be added?", &rows(&choices))?;
    if picked.is_empty() {
        return Err(Error::new("nothing was picked")
            .hint("press space on each item, then enter; or pass `--all`"));
    }
    for index in picked {
        match choices[index] {
            Choice::Everything => selection.all = true,
            Choice::Plugin(plugin) => selection.plugins.push(plugin.name.to_string()),
            Choice::Item(item) => selection.items.push((item.id.kind, item.id.name.to_string())),
        }
    }
    Ok(())
}

fn rows(choices: &[Choice]) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut heading = None;
    for (index, choice) in choices.iter().enumerate() {
        let (label, description) = match choice {
            Choice::Everything => ("Every skill and agent".to_owned(), "and those added later"),
            Choice::Plugin(plugin) => (format!("plugin {}", plugin.name), &*plugin.description),
            Choice::Item(item) => {
                (format!("{} {}", item.id.kind, item.id.name), &*item.description)
            }
        };
        let is_item = matches!(choice, Choice::Item(_));
        rows.push(Row {
            label,
            description: description.to_owned(),
            heading: if is_item { heading } else { None },
        });
        if !is_item {
            heading = Some(index);
        }
    }
    rows
}
