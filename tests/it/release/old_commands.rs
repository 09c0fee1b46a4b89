//! Every command line and option that the docs of release 0.1.0 show is still understood.

use clap::{CommandFactory, Parser};
use skillfoundry::cli::Cli;

use super::reference::calls;

const EXAMPLES: &str = include_str!("../../released/0.1.0-examples.txt");
/// Each line is a command, a colon, and its options. `--option=value` stands for one choice.
const OPTIONS: &str = include_str!("../../released/0.1.0-options.txt");

#[test]
fn each_example_parses() {
    for line in EXAMPLES.lines() {
        let calls = calls(line);
        assert!(!calls.is_empty(), "{line}");
        for words in calls {
            Cli::try_parse_from(words).unwrap_or_else(|error| panic!("{line}: {error}"));
        }
    }
}

#[test]
fn each_option_exists() {
    let root = Cli::command();
    for line in OPTIONS.lines() {
        let (path, options) = line.split_once(": ").unwrap();
        let command = path
            .split_whitespace()
            .fold(&root, |parent, name| parent.find_subcommand(name).unwrap());
        for option in options.split(' ') {
            let (spelling, choice) = option.split_once('=').unwrap_or((option, ""));
            let arg =
                command.get_arguments().find(|arg| spellings(arg).iter().any(|it| it == spelling));
            let choices =
                arg.unwrap_or_else(|| panic!("`{path}` has no `{option}`")).get_possible_values();
            assert!(
                choice.is_empty() || choices.iter().any(|it| it.matches(choice, false)),
                "{option}"
            );
        }
    }
}

fn spellings(arg: &clap::Arg) -> Vec<String> {
    let longs = arg.get_long().into_iter().chain(arg.get_all_aliases().unwrap_or_default());
    longs
        .map(|long| format!("--{long}"))
        .chain(arg.get_short().map(|it| format!("-{it}")))
        .collect()
}
