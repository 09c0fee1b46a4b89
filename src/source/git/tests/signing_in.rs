//! Private repositories: the user's credentials work, and their absence never hangs.

use std::process::Command;

use crate::source::git::{Access, Address, Repository};

use super::world::{World, fails, isolated, isolated_with, vars};
use crate::support::Sandbox;
use crate::support::git_server::{PASSWORD, Server, USER};

/// Where the mocks of ssh pretend to go.
const SSH_URL: &str = "ssh://git@git.example:2222/kit";

fn mock_ssh(world: &World, body: &str) {
    let script = world.script("ssh", body);
    world.configure(&format!("[core]\nsshCommand = {script}"));
}

/// The end of a mock that lets git in.
fn serve(world: &World) -> String {
    format!("exec git upload-pack '{}'", world.path("../kit").display())
}

fn askpass(world: &World) {
    let body = format!("case $1 in User*) echo {USER};; *) echo {PASSWORD};; esac");
    world.configure(&format!("[core]\naskPass = {}", world.script("askpass", &body)));
}

fn prompting(world: &World, url: &str) -> Repository {
    Repository::open(url, &world.env, Access { offline: false, may_prompt: true }).unwrap()
}

/// Gives the test a controlling terminal, at which nobody types.
#[expect(clippy::needless_pass_by_value, reason = "`isolated_with` hands the command over")]
fn on_a_terminal(sandbox: &Sandbox, test: Command) -> Command {
    let words = std::iter::once(test.get_program()).chain(test.get_args());
    let mut script = sandbox.program("script");
    script.envs(test.get_envs().filter_map(|(name, value)| Some((name, value?))));
    if cfg!(target_os = "linux") {
        let quoted: Vec<String> = words.map(|word| format!("'{}'", word.display())).collect();
        script.args(["-qec", &quoted.join(" "), "/dev/null"]);
    } else {
        script.args(["-q", "/dev/null"]).args(words);
    }
    script
}

#[test]
fn a_password_prompt_fails_with_gits_message_even_on_a_terminal() {
    isolated_with(on_a_terminal, |world| {
        std::fs::File::open("/dev/tty").unwrap();
        let commit = world.publish("1");
        let server = Server::http(world);
        askpass(world);
        let repository = world.open(&server.url("kit"));
        let said = fails(repository.resolve(None), "terminal prompts disabled");
        assert!(said.contains("credential helper"));
        let connections = server.connections();
        assert_eq!(fails(repository.ensure(&commit), ""), said);
        assert_eq!(server.connections(), connections);
        assert_eq!(prompting(world, &server.url("kit")).resolve(None).unwrap(), commit);
    });
}

#[test]
fn ssh_gets_the_terminal_only_if_it_may_prompt() {
    isolated_with(on_a_terminal, |world| {
        let commit = world.publish("1");
        let ask = "(: </dev/tty) || { echo 'Host key verification failed.' >&2; exit 255; }";
        mock_ssh(world, &format!("{ask}\n{}", serve(world)));
        let said = fails(world.open(SSH_URL).resolve(None), "Host key verification failed");
        assert!(said.contains("connect once with `ssh`"));
        assert_eq!(prompting(world, SSH_URL).resolve(None).unwrap(), commit);
    });
}

#[test]
fn in_ci_an_askpass_program_supplies_the_token() {
    isolated_with(vars(&[("CI", "true")]), |world| {
        let commit = world.publish("1");
        let server = Server::http(world);
        fails(world.open(&server.url("kit")).resolve(None), "terminal prompts disabled");
        askpass(world);
        assert_eq!(world.open(&server.url("kit")).resolve(None).unwrap(), commit);
    });
}

#[test]
fn a_credential_helper_chosen_by_url_signs_in() {
    isolated(|world| {
        let (first, second) = (world.publish("1"), world.publish("2"));
        let server = Server::http(world);
        let helper =
            world.script("helper", &format!("echo username={USER}; echo password={PASSWORD}"));
        world.write("../work.gitconfig", format!("[credential]\nhelper = {helper}\n"));
        let (pattern, path) = (server.url("**"), world.path("../work.gitconfig"));
        let condition = format!("[includeIf \"hasconfig:remote.*.url:{pattern}\"]");
        world.configure(&format!("{condition}\npath = {}", path.display()));
        let repository = world.open(&server.url("kit"));
        assert_eq!(repository.resolve(None).unwrap(), second);
        repository.ensure(&first).unwrap();
        fails(repository.ensure(&"1".repeat(40)), "has no commit");
        fails(world.open(&server.url("other")).resolve(None), "not found");
    });
}

#[test]
fn a_servers_words_are_shortened_and_made_safe() {
    isolated(|world| {
        let flood = "yes chatter | head -n 100000 >&2";
        let words = r"printf '\033[2Jproxy me:s3cr3t@proxy at /a?key=s3cr3t\n' >&2";
        mock_ssh(world, &format!("{flood}\n{words}\nexit 255"));
        let said = fails(world.open(SSH_URL).resolve(None), "proxy ***@proxy at /a?***");
        assert!(said.len() < 1000 && !said.contains('\u{1b}'), "{said}");
    });
}

#[test]
fn the_users_ssh_command_gets_the_port_and_may_outlive_git() {
    isolated(|world| {
        let commit = world.publish("1");
        let log = world.path("log").display().to_string();
        // Like ssh's `ControlPersist`, this holds stderr open until the test is over.
        let linger = format!("(while [ -e '{log}' ]; do sleep 0.1; done) >/dev/null &");
        mock_ssh(world, &format!("echo \"$@\" >'{log}'\n{linger}\n{}", serve(world)));
        let address = Address::parse(&format!("{SSH_URL}#main")).unwrap();
        let resolved = world.open(&address.url).resolve(address.reference.as_deref());
        assert_eq!(resolved.unwrap(), commit);
        assert!(world.read("log").contains("-p 2222 git@git.example git-upload-pack '/kit'"));
    });
}
