//! Builds `--help` and the reference from the commands' definitions.

use clap::{Arg, Command, CommandFactory};

use super::Cli;
use super::commands::{FIRST_STEPS, HEADINGS};
use super::reference::{Page, Reference};
use crate::base::text::one_line;

/// The command line, with a help that describes the first steps and names the other commands under
/// their headings. A verbose help describes them all.
pub fn grouped(is_verbose: bool) -> Command {
    let root = Cli::command();
    let header = root.get_styles().get_header();
    let first_steps: Vec<_> =
        FIRST_STEPS.iter().filter_map(|name| root.find_subcommand(name)).collect();
    let mut sections = vec![("Start here", descriptions(&root, &first_steps))];
    if is_verbose {
        let described = groups(&root).map(|(heading, it)| (heading, descriptions(&root, &it)));
        sections.extend(described);
    } else {
        sections.push(("More commands", other_names(&root)));
    }
    let sections: Vec<_> = sections
        .iter()
        .map(|(heading, lines)| format!("{header}{heading}:{header:#}\n{}", lines.join("\n")))
        .collect();
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{{before-help}}\
         {header}Options for every command:{header:#}\n{{options}}{{after-help}}"
    );
    root.help_template(template).before_help(sections.join("\n\n")).after_help(
        "`skillfoundry COMMAND --help` has options and examples; `--help -v` describes every command.",
    )
}

/// A line for each command, with what it does.
fn descriptions(root: &Command, commands: &[&Command]) -> Vec<String> {
    let literal = root.get_styles().get_literal();
    let width = commands.iter().map(|command| command.get_name().len()).max().unwrap_or(0);
    let line = |command: &&Command| {
        let about = command.get_about().cloned().unwrap_or_default();
        format!("  {literal}{:width$}{literal:#}  {about}", command.get_name())
    };
    commands.iter().map(line).collect()
}

/// A line for each heading, with the names of its commands that are not first steps.
fn other_names(root: &Command) -> Vec<String> {
    let literal = root.get_styles().get_literal();
    let width = HEADINGS.iter().map(|(heading, _)| heading.len()).max().unwrap_or(0);
    let line = |(heading, commands): (&str, Vec<&Command>)| {
        let names = commands.into_iter().map(Command::get_name);
        let names: Vec<_> = names.filter(|name| !FIRST_STEPS.contains(name)).collect();
        format!("  {heading:width$}  {literal}{}{literal:#}", names.join(", "))
    };
    groups(root).map(line).collect()
}

fn visible(parent: &Command) -> impl Iterator<Item = &Command> {
    parent.get_subcommands().filter(|command| !command.is_hide_set())
}

fn groups(root: &Command) -> impl Iterator<Item = (&'static str, Vec<&Command>)> {
    HEADINGS.iter().map(|(heading, modules)| {
        let holds = |name: &str| modules.contains(&name.replace('-', "_").as_str());
        (*heading, visible(root).filter(|command| holds(command.get_name())).collect())
    })
}

pub fn reference() -> Reference {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let groups =
        groups(&root).filter(|(_, commands)| !commands.is_empty()).map(|(heading, commands)| {
            (heading, commands.into_iter().flat_map(|command| pages(command, &root)).collect())
        });
    Reference { program: page(&root, |_| true), groups: groups.collect() }
}

fn pages(command: &Command, root: &Command) -> Vec<Page> {
    // The program's own page has these.
    let is_common = |arg: &Arg| {
        let is_from_root = || root.get_arguments().any(|common| common.get_id() == arg.get_id());
        arg.get_id() == "help" || arg.is_global_set() && is_from_root()
    };
    let nested = visible(command).flat_map(|nested| pages(nested, root));
    [page(command, |arg| !is_common(arg))].into_iter().chain(nested).collect()
}

fn page(command: &Command, shows: impl Fn(&Arg) -> bool) -> Page {
    let plain = |text: Option<_>| text.map(ToString::to_string).unwrap_or_default();
    let usage = command.clone().render_usage().to_string();
    let (positionals, options): (Vec<_>, Vec<_>) = command
        .get_arguments()
        .filter(|arg| !arg.is_hide_set() && shows(arg))
        .partition(|arg| arg.is_positional());
    Page {
        name: command.get_bin_name().unwrap_or(command.get_name()).to_owned(),
        about: plain(command.get_long_about().or(command.get_about())),
        usage: usage.trim_start_matches("Usage: ").replace("\n       ", "\n"),
        arguments: positionals.into_iter().chain(options).map(describe).collect(),
        examples: plain(command.get_after_long_help().or(command.get_after_help())),
    }
}

fn describe(arg: &Arg) -> (String, String) {
    let mut spelling = match (arg.get_short(), arg.get_long()) {
        (Some(short), Some(_)) => format!("-{short}, {arg}"),
        _ => arg.to_string(),
    };
    for alias in arg.get_visible_aliases().unwrap_or_default() {
        spelling = spelling.replacen("--", &format!("--{alias}, --"), 1);
    }
    let help = arg.get_long_help().or(arg.get_help()).map(ToString::to_string);
    let mut meaning = one_line(&help.unwrap_or_default());
    if arg.get_action().takes_values() {
        let choices = arg.get_possible_values().into_iter().filter(|value| !value.is_hide_set());
        let choices = choices.map(|value| match value.get_help() {
            Some(help) => format!("{} ({help})", value.get_name()),
            None => value.get_name().to_owned(),
        });
        let defaults = arg.get_default_values().iter().map(|value| value.display().to_string());
        for (label, values) in
            [("one of", choices.collect::<Vec<_>>()), ("default", defaults.collect())]
        {
            if !values.is_empty() {
                meaning = format!("{meaning} [{label}: {}]", values.join(", "));
            }
        }
    }
    (spelling, meaning)
}
