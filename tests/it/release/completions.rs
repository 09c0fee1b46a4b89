//! Completions, as each shell's own script gets them.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use crate::support::{BINARY, Run, Sandbox, agent, skill};

/// The candidates for the last word of `line`.
fn complete(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let mut command = sandbox.command(&["--", "skillfoundry"]);
    values(command.args(line.split(' ')).env("SKILLFOUNDRY_COMPLETE", "fish"))
}

/// Runs a script in a shell that has the binary on its `PATH`.
#[expect(clippy::disallowed_methods, reason = "the shells are on the developer's `PATH`")]
fn in_shell(sandbox: &Sandbox, shell: &str, script: &str) -> Vec<String> {
    let path = std::env::var_os("PATH").unwrap();
    let ours = Path::new(BINARY).parent().unwrap().to_owned();
    let path = std::env::join_paths([ours].into_iter().chain(std::env::split_paths(&path)));
    let mut command = sandbox.program(shell);
    command.env("PATH", path.unwrap()).env("POWERSHELL_TELEMETRY_OPTOUT", "1");
    values(command.args(["-c", script]))
}

/// Without their descriptions, and without options.
fn values(command: &mut Command) -> Vec<String> {
    let run = Run::of(command).ok();
    assert_eq!(run.stderr, "");
    let values = run.stdout.lines().filter_map(|line| line.split(['\t', ':']).next());
    values.filter(|value| !value.starts_with('-')).map(str::to_owned).collect()
}

#[test]
fn completes_commands_choices_and_folders() {
    let sandbox = Sandbox::new();
    sandbox.write("app/file", "");
    sandbox.write("a-file", "");
    assert_eq!(complete(&sandbox, "self-"), ["self-update"]);
    assert_eq!(complete(&sandbox, "completions "), ["bash", "zsh", "fish", "powershell"]);
    assert_eq!(complete(&sandbox, "-C a"), [format!("app{}", std::path::MAIN_SEPARATOR)]);
}

#[test]
fn completes_the_items_installed_where_the_line_points() {
    let sandbox = Sandbox::new();
    assert_eq!(complete(&sandbox, "diff "), [""; 0]);
    sandbox.write("../pack/skills/tidy/SKILL.md", skill("tidy"));
    sandbox.write("../pack/skills/triage/SKILL.md", skill("triage"));
    sandbox.write("../pack/agents/tester.md", agent("tester", ""));
    sandbox.run("init app --bare -p claude").ok();
    sandbox.run("-C app add ../../pack --skill tidy --agent tester").ok();
    sandbox.run("init --global --bare -p claude").ok();
    sandbox.run("add --global ../pack --skill triage").ok();

    let sorted = |line| complete(&sandbox, line).into_iter().collect::<BTreeSet<_>>();
    assert_eq!(sorted("-C app update t"), ["tester", "tidy"].map(String::from).into());
    assert_eq!(complete(&sandbox, "remove -C app tester ti"), ["tidy"]);
    assert_eq!(complete(&sandbox, "restore -g t"), ["triage"]);
    assert_eq!(complete(&sandbox, "-C nowhere diff t"), [""; 0]);
    sandbox.write("app/skillfoundry.lock", "<<<<<<< damaged");
    assert_eq!(complete(&sandbox, "-C app diff t"), [""; 0]);
}

#[test]
fn completes_platforms() {
    let sandbox = Sandbox::new();
    assert_eq!(complete(&sandbox, "init -p claude,g"), ["claude,gemini", "claude,grok"]);
    assert_eq!(complete(&sandbox, "sync --from cu"), ["cursor"]);
}

#[test]
#[cfg(unix)]
fn works_in_bash() {
    let script = r#"eval "$(skillfoundry completions bash)"
        COMP_WORDS=(skillfoundry completions z) COMP_CWORD=2
        _clap_complete_skillfoundry skillfoundry z; printf '%s\n' "${COMPREPLY[@]}""#;
    assert_eq!(in_shell(&Sandbox::new(), "bash", script), ["zsh"]);
}

#[test]
#[ignore = "needs zsh and fish"]
fn works_in_zsh_and_fish() {
    let sandbox = Sandbox::new();
    // zsh completes only at a terminal, so two of its functions are stood in for.
    let zsh = r"compdef() { registered=$1 }; _describe() { print -l ${(P)3} }
        source <(skillfoundry completions zsh)
        words=(skillfoundry completions z) CURRENT=3; $registered";
    assert_eq!(in_shell(&sandbox, "zsh", zsh), ["zsh"]);
    let fish = "skillfoundry completions fish | source; complete -C 'skillfoundry completions z'";
    assert_eq!(in_shell(&sandbox, "fish", fish), ["zsh"]);
}

#[test]
#[ignore = "needs PowerShell"]
fn works_in_powershell_and_runs_nothing_that_was_typed() {
    let sandbox = Sandbox::new();
    let script = "skillfoundry completions powershell | Out-String | Invoke-Expression
        function Tab($line) { (TabExpansion2 $line $line.Length).CompletionMatches.CompletionText }
        Tab 'cd .; skillfoundry -C $(mkdir made) completions z'
        Tab 'skillfoundry --color '
        $PSNativeCommandArgumentPassing = 'Legacy'
        Tab 'skillfoundry --color '";
    let colors = ["auto", "always", "never"];
    assert_eq!(in_shell(&sandbox, "pwsh", script), [&["zsh"][..], &colors, &colors].concat());
    assert!(!sandbox.exists("made"));
}
