//! Every command has examples that parse, and `docs/cli.md` says what the commands say.

use std::fmt::Write;

use clap::CommandFactory;
use skillfoundry::cli::Cli;
use skillfoundry::cli::help;
use skillfoundry::cli::reference::{EXIT_STATUS, Page, Reference};

use crate::support::generated::assert_current;

#[test]
fn every_command_has_an_example_and_each_one_parses() {
    let mut faults = Vec::new();
    for page in help::reference().groups.into_iter().flat_map(|(_, pages)| pages) {
        let mut is_shown = false;
        for words in page.examples.lines().filter(|line| line.starts_with("  ")).flat_map(calls) {
            match command_run_by(&words) {
                Ok(name) => is_shown |= format!("{name} ").starts_with(&format!("{} ", page.name)),
                Err(error) => faults.push(format!("`{}` does not parse: {error}", words.join(" "))),
            }
        }
        if !is_shown {
            faults.push(format!("`{}` has no example of itself in its `after_help`", page.name));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// The words of each call of ours in a line of shell.
pub(super) fn calls(line: &str) -> Vec<Vec<String>> {
    let line = line.replace("\"$(", " ; ").replace("<(", " ; ").replace(")\"", " ; ");
    let words = shlex::split(line.trim_end_matches(')')).unwrap_or_else(|| panic!("{line}"));
    let commands = words.split(|word| ["|", "||", "&&", ";", "<", ">", ">>"].contains(&&**word));
    let from_our_name = |words: &[String]| {
        Some(words[words.iter().position(|word| word == "skillfoundry")?..].to_vec())
    };
    commands.filter_map(from_our_name).collect()
}

fn command_run_by(words: &[String]) -> Result<String, clap::Error> {
    let matches = Cli::command().try_get_matches_from(words)?;
    let path = std::iter::successors(Some(("skillfoundry", &matches)), |(_, it)| it.subcommand());
    Ok(path.map(|(name, _)| name).collect::<Vec<_>>().join(" "))
}

#[test]
fn the_reference_is_current() {
    let Reference { program, groups } = help::reference();
    let mut text = format!(
        "# Commands\n\n\
         <!-- Made from the commands' help. To rewrite it: SKILLFOUNDRY_BLESS=1 cargo test -->\n\n\
         Data goes to stdout and the rest to stderr. {EXIT_STATUS}\n\n\
         | Group | Commands |\n|---|---|\n"
    );
    for (heading, pages) in &groups {
        let names = pages.iter().map(short_name).filter(|name| !name.contains(' '));
        let links: Vec<_> = names.map(|name| format!("[`{name}`](#{name})")).collect();
        writeln!(text, "| {heading} | {} |", links.join(", ")).unwrap();
    }
    write!(text, "\n## Options for every command\n{}", arguments(&program)).unwrap();
    for (heading, pages) in &groups {
        writeln!(text, "\n## {heading}").unwrap();
        for page in pages {
            let Page { about, usage, examples, .. } = page;
            let (name, arguments) = (short_name(page), arguments(page));
            writeln!(text, "\n### `{name}`\n\n{about}\n\n```text\n{usage}\n\n{examples}\n```")
                .unwrap();
            text += &arguments;
        }
    }
    assert_current("docs/cli.md", &text);
}

fn short_name(page: &Page) -> &str {
    page.name.trim_start_matches("skillfoundry ")
}

fn arguments(page: &Page) -> String {
    if page.arguments.is_empty() {
        return String::new();
    }
    let cell = |text: &str| text.replace('|', r"\|");
    let rows =
        page.arguments.iter().map(|(it, help)| format!("| `{}` | {} |\n", cell(it), cell(help)));
    format!("\n| Argument | Meaning |\n|---|---|\n{}", rows.collect::<String>())
}
