//! `--help` and the manual page.

use clap::CommandFactory;
use skillfoundry::cli::Cli;
use skillfoundry::cli::commands::HEADINGS;
use skillfoundry::cli::help;

use crate::support::{Run, Sandbox};

#[test]
fn help_lists_each_command_under_its_heading() {
    let sandbox = Sandbox::new();
    let help = sandbox.run("--help -v").ok().says("--global").stdout;
    for command in Cli::command().get_subcommands().filter(|command| !command.is_hide_set()) {
        let name = command.get_name();
        let module = name.replace('-', "_");
        let (heading, _) =
            HEADINGS.iter().find(|(_, modules)| modules.contains(&module.as_str())).unwrap();
        let section = help.split("\n\n").find(|it| it.starts_with(&format!("{heading}:\n")));
        assert!(section.unwrap().contains(&format!("\n  {name}  ")), "no `{name}` in:\n{help}");
    }
}

#[test]
fn the_plain_help_names_each_command_once_on_one_screen() {
    let sandbox = Sandbox::new();
    let help = sandbox.run("--help").ok().stdout;
    assert!(help.lines().count() <= 40 && help.lines().all(|line| line.len() <= 100), "{help}");
    let [first, others] = [2, 3].map(|section| help.split("\n\n").nth(section).unwrap());
    let first = first.lines().skip(1).filter_map(|line| line.split_whitespace().next());
    let others =
        others.lines().skip(1).flat_map(|line| line.rsplit("  ").next().unwrap().split(", "));
    let mut named: Vec<_> = first.chain(others).collect();
    let root = Cli::command();
    let commands = root.get_subcommands().filter(|command| !command.is_hide_set());
    let mut commands: Vec<_> = commands.map(clap::Command::get_name).collect();
    named.sort_unstable();
    commands.sort_unstable();
    assert_eq!(named, commands);
    assert_eq!(sandbox.run("help").ok().stdout, help);
    assert_eq!(sandbox.run("").exits(2).stderr, help);
}

#[test]
fn help_leads_with_the_first_steps() {
    let help = Sandbox::new().run("--help").ok().stdout;
    let first = help.split("\n\n").nth(2).unwrap().strip_prefix("Start here:\n").unwrap();
    let names: Vec<_> = first.lines().filter_map(|line| line.split_whitespace().next()).collect();
    assert_eq!(names[..4], ["init", "add", "update", "status"]);
}

#[test]
fn a_mistyped_command_gets_a_suggestion() {
    Sandbox::new().run("self-updat").exits(2).says("'self-update'");
}

#[test]
fn the_manual_page_covers_every_command() {
    let manual = Sandbox::new().run("man").ok().stdout.replace(r"\-", "-");
    for page in help::reference().groups.into_iter().flat_map(|(_, pages)| pages) {
        assert!(manual.contains(&format!(".SS \"{}\"\n", page.name)), "no `{}`", page.name);
    }
    assert!(manual.contains("The release to install"));
    assert_eq!(manual.matches("Print one JSON object").count(), 1);
}

#[test]
fn a_closed_pipe_is_success() {
    let sandbox = Sandbox::new();
    for args in [&["--help"][..], &["--version"], &["man"], &["completions", "bash"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Run::of(sandbox.command(args).stdout(writer)).ok().stderr, "");
    }
}

#[test]
fn init_fits_on_one_screen_and_does_not_warn_about_the_bundled_pack() {
    for platforms in ["all,opencode,kilo,qwen,pi", "pi"] {
        let sandbox = Sandbox::new();
        let run = sandbox.run(&format!("init --platform {platforms}")).ok().never_says("warning");
        assert!(run.stderr.lines().count() <= 24, "{}", run.stderr);
    }
    Sandbox::new()
        .run("init -p codex")
        .ok()
        .says("\nAn agent's limits are not all enforced in Codex: see `skillfoundry doctor`\n");
    Sandbox::new().run("init -p codex -v").ok().says("Codex enforces no limit on an agent");
}

#[test]
fn install_leads_to_the_commands_that_install() {
    Sandbox::new().run("install owner/repo").exits(2).says("'add'").never_says("uninstall");
}
