//! Us beside our peers, which must be on `PATH`, in turns on the same input.

use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::time::Duration;

use super::inputs;
use super::workbench::{Background, OURS, Workbench, median, time};

const ROUNDS: usize = 11;
const PROJECTS: usize = 100;

type Row = fn(&Workbench) -> Vec<[Duration; 2]>;

pub(crate) fn run(filter: &str) {
    let rows: [(&str, Row); 9] = [
        ("First install of 1,000 skills", first_install),
        ("`update`, nothing to do", |bench| update(bench, false)),
        ("`update`, 10 of 1,000 changed", |bench| update(bench, true)),
        ("`update --all`, 100 projects of 30 skills, nothing to do", |bench| {
            everywhere(bench, false)
        }),
        ("`update --all`, the same with one skill changed", |bench| everywhere(bench, true)),
        ("`lint`, 1,000 skills", |bench| {
            inputs::skills(bench, "pack", 1000);
            lint(bench, "pack")
        }),
        ("`lint`, the folder in `CORPUS`", |bench| {
            std::env::var("CORPUS").map_or(Vec::new(), |it| lint(bench, &it))
        }),
        ("`add` of the repository in `GIT_SOURCE`", |bench| {
            std::env::var("GIT_SOURCE").map_or(Vec::new(), |it| add_from_git(bench, &it))
        }),
        ("50 rules and 10 servers for six hosts", rules_and_servers),
    ];
    println!("| Work | skillfoundry | Peer | Ratio |\n|---|--:|--:|--:|");
    // Deleting many files slows what comes next, so every row's folder stays until the end.
    let mut benches = Vec::new();
    for (name, row) in rows.into_iter().filter(|(name, _)| format!("peers {name}").contains(filter))
    {
        let bench = Workbench::empty();
        let rounds = row(&bench);
        benches.push(bench);
        if !rounds.is_empty() {
            let [ours, theirs] =
                [0, 1].map(|side| median(rounds.iter().map(|times| times[side]).collect()));
            println!("| {name} | {ours:.0} ms | {theirs:.0} ms | {:.1}× |", theirs / ours);
        }
    }
}

/// Writes both tools' settings for the same source and the same two host folders.
fn set_up(bench: &Workbench, name: &str) -> [String; 2] {
    let (pack, folders) =
        (bench.path("pack"), ["ours", "theirs"].map(|side| format!("{side}/{name}")));
    let manifest =
        format!("platforms = ['claude', 'codex']\n[sources.pack]\npath = '{}'\n", pack.display());
    bench.write(&format!("{}/skillfoundry.toml", folders[0]), manifest);
    // A folder outside the project is read only once `add` has named it.
    bench.time(&folders[0], OURS, &format!("add --list {}", pack.display()));
    let config = format!(
        "scope: project\nagent: [claude-code, codex]\nskills:\n  - source: {}\n    skills: '*'\n",
        pack.display()
    );
    bench.write(&format!("{}/kasetto.yaml", folders[1]), config);
    folders
}

/// Each side goes first in every other round.
fn in_turns(bench: &Workbench, round: usize, run: impl Fn(usize) -> Duration) -> [Duration; 2] {
    let mut times = [Duration::ZERO; 2];
    for side in [round % 2, 1 - round % 2] {
        bench.settle();
        times[side] = run(side);
    }
    times
}

fn install(bench: &Workbench, folders: &[String; 2], side: usize) -> Duration {
    bench.time(&folders[side], [OURS, "kasetto"][side], "sync")
}

/// A time counts only for work that was done.
fn assert_installed(bench: &Workbench, folders: &[String; 2], number: usize) {
    let file = format!("skills/skill-{number}/SKILL.md");
    for (folder, host) in
        folders.iter().flat_map(|folder| [(folder, ".claude"), (folder, ".agents")])
    {
        assert_eq!(
            bench.read(&format!("{folder}/{host}/{file}")),
            bench.read(&format!("pack/{file}")),
            "{folder}"
        );
    }
}

fn first_install(bench: &Workbench) -> Vec<[Duration; 2]> {
    inputs::skills(bench, "pack", 1000);
    let round = |round: usize| {
        let folders = set_up(bench, &round.to_string());
        // Nothing is remembered from the round before.
        let _ = std::fs::remove_dir_all(bench.path("home/.cache"));
        let times = in_turns(bench, round, |side| install(bench, &folders, side));
        assert_installed(bench, &folders, 999);
        times
    };
    (0..ROUNDS).map(round).collect()
}

fn update(bench: &Workbench, has_news: bool) -> Vec<[Duration; 2]> {
    inputs::skills(bench, "pack", 1000);
    let folders = set_up(bench, "project");
    in_turns(bench, 0, |side| install(bench, &folders, side));
    let round = |round: usize| {
        inputs::change_skills(
            bench,
            "pack",
            1000 * usize::from(has_news),
            100,
            &format!("Round {round}."),
        );
        let run = |side: usize| {
            bench.time(&folders[side], [OURS, "kasetto"][side], ["update", "sync --update"][side])
        };
        let times = in_turns(bench, round, run);
        assert_installed(bench, &folders, 900);
        times
    };
    (0..ROUNDS).map(round).collect()
}

fn everywhere(bench: &Workbench, has_news: bool) -> Vec<[Duration; 2]> {
    inputs::skills(bench, "pack", 30);
    let projects: Vec<_> = (0..PROJECTS).map(|number| set_up(bench, &number.to_string())).collect();
    for (folders, side) in projects.iter().flat_map(|folders| [(folders, 0), (folders, 1)]) {
        install(bench, folders, side);
    }
    let run = |side: usize| match side {
        0 => bench.time(".", OURS, "update --all"),
        _ => {
            projects.iter().map(|folders| bench.time(&folders[1], "kasetto", "sync --update")).sum()
        }
    };
    let round = |round: usize| {
        inputs::change_skills(bench, "pack", usize::from(has_news), 1, &format!("Round {round}."));
        let times = in_turns(bench, round, run);
        for folders in &projects {
            assert_installed(bench, folders, 0);
        }
        times
    };
    (0..ROUNDS).map(round).collect()
}

fn lint(bench: &Workbench, folder: &str) -> Vec<[Duration; 2]> {
    let run = |side: usize| {
        time(&mut bench.command(folder, [OURS, "agnix"][side], ["lint .", "."][side]), &[0, 1])
    };
    (0..ROUNDS).map(|round| in_turns(bench, round, run)).collect()
}

/// Both tools fetch from `git daemon` on the loopback address, into a new project, with no cache.
fn add_from_git(bench: &Workbench, repository: &str) -> Vec<[Duration; 2]> {
    bench.time(".", "git", &format!("clone -q --bare --no-local {repository} pack.git"));
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    // `git daemon` would be a parent of the real server, which killing it would leave running.
    let programs = Command::new("git").arg("--exec-path").output().unwrap().stdout;
    let server = format!("{}/git-daemon", String::from_utf8(programs).unwrap().trim());
    let args = format!("--listen=127.0.0.1 --port={} --export-all --base-path=.", address.port());
    let _server = Background(bench.command(".", &server, &args).spawn().unwrap());
    while TcpStream::connect(address).is_err() {
        std::thread::sleep(Duration::from_millis(10));
    }
    let add = format!("add git://{address}/pack.git --skill * -y");
    let round = |round: usize| {
        let folders = ["ours", "theirs"].map(|side| format!("{side}/{round}"));
        bench.time(&folders[0], OURS, "init --bare -p claude,codex");
        let _ = std::fs::remove_dir_all(bench.path("home/.cache"));
        let times = in_turns(bench, round, |side| match side {
            0 => bench.time(&folders[0], OURS, &add),
            _ => bench.time(&folders[1], "skills", &format!("{add} -a claude-code codex")),
        });
        let [ours, theirs] = folders.map(|folder| bench.count(&format!("{folder}/.claude/skills")));
        assert!(ours >= theirs && theirs > 0, "{ours} skills beside {theirs}");
        times
    };
    (0..ROUNDS).map(round).collect()
}

/// A first install, from each tool's own folder in the project. Half of the rules are scoped.
fn rules_and_servers(bench: &Workbench) -> Vec<[Duration; 2]> {
    const GENERATE: &str = "generate --features rules,mcp \
        --targets claudecode,cursor,copilot,codexcli,geminicli,grokcli";
    let round = |round: usize| {
        let folders = ["ours", "theirs"].map(|side| format!("{side}/{round}"));
        bench.write(&format!("{}/skillfoundry.toml", folders[0]), "platforms = ['all']\n");
        inputs::rules_and_servers(bench, &format!("{}/.skillfoundry", folders[0]), 50, "paths");
        inputs::rules_and_servers(bench, &format!("{}/.rulesync", folders[1]), 50, "globs");
        let times = in_turns(bench, round, |side| {
            bench.time(&folders[side], [OURS, "rulesync"][side], ["sync", GENERATE][side])
        });
        for folder in &folders {
            assert!(bench.read(&format!("{folder}/.codex/config.toml")).contains("server-9"));
            assert!(bench.count(&format!("{folder}/.claude/rules")) > 0);
        }
        times
    };
    (0..ROUNDS).map(round).collect()
}
