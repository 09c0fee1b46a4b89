//! A flag is spelled and read the same way in every command that has it.

use std::collections::{BTreeMap, BTreeSet};

use clap::{Arg, Command, CommandFactory};
use skillfoundry::cli::Cli;

/// Each names one idea, whose value depends on the command: where text is taken from (a host's copy,
/// a file or a folder), and a plugin (to take, or to write).
const VALUE_VARIES: [&str; 2] = ["from", "plugin"];

fn all_arguments(command: &Command) -> Vec<&Arg> {
    command.get_arguments().chain(command.get_subcommands().flat_map(all_arguments)).collect()
}

#[test]
fn a_flag_has_one_short_form_and_one_sort_of_value() {
    let root = Cli::command();
    let mut shapes: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for arg in all_arguments(&root) {
        let Some(long) = arg.get_long().filter(|long| !VALUE_VARIES.contains(long)) else {
            continue;
        };
        let is_list = matches!(arg.get_action(), clap::ArgAction::Append);
        let shape = format!(
            "short {:?}, takes a value: {}, lists without commas: {}",
            arg.get_short(),
            arg.get_action().takes_values(),
            is_list && arg.get_value_delimiter().is_none()
        );
        shapes.entry(long).or_default().insert(shape);
    }
    shapes.retain(|_, shapes| shapes.len() > 1);
    assert!(shapes.is_empty(), "{shapes:#?}");
}

#[test]
fn a_short_flag_stands_for_one_long_flag() {
    let root = Cli::command();
    let mut longs: BTreeMap<char, BTreeSet<&str>> = BTreeMap::new();
    for arg in all_arguments(&root) {
        let alias = arg.get_visible_aliases().unwrap_or_default().pop();
        if let (Some(short), Some(long)) = (arg.get_short(), alias.or(arg.get_long())) {
            longs.entry(short).or_default().insert(long);
        }
    }
    longs.retain(|_, longs| longs.len() > 1);
    assert!(longs.is_empty(), "{longs:?}");
}

#[test]
fn every_command_that_takes_hosts_takes_them_as_platform() {
    for command in ["init", "remove", "doctor", "lint", "build . --out o", "eval", "forge"] {
        for flag in ["-p", "--platform"] {
            let line = format!("skillfoundry {command} {flag} claude,codex");
            let parsed = Cli::command().try_get_matches_from(line.split(' '));
            assert!(parsed.is_ok(), "`{line}`: {parsed:?}");
        }
    }
}
