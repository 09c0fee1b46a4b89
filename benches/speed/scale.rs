//! Each command on a usual input and on one ten times as large. Memory comes from GNU `time`.

use std::fs::File;
use std::time::Duration;

use serde_json::json;

use super::inputs::{self, document, prose};
use super::workbench::{OURS, Workbench, median, time};

const ROUNDS: usize = 3;

/// Prepares an input of some size, and gives the commands to time in turn, in `project`.
/// One that starts with `mcp` is a tool call, with the server's start and handshake.
type Setting = fn(&Workbench, usize) -> Vec<&'static str>;

pub(crate) fn run(filter: &str) {
    let settings: [(&str, usize, Setting); 14] = [
        ("skills", 10_000, skills),
        ("agents on six platforms", 600, agents),
        ("rules and a fifth as many servers", 500, rules_and_servers),
        ("MB in assets", 900, assets),
        ("commits in a git source", 100_000, long_history),
        ("projects on one tagged pack", 100, projects),
        ("KB to merge", 4000, merge),
        ("KB that both sides have shuffled", 4000, hostile_merge),
        ("changed lines", 100_000, large_change),
        ("added lines of code and tests", 10_000, code_and_tests),
        ("lines to map", 200_000, code_to_map),
        ("memories", 50_000, memories),
        ("stories", 2000, stories),
        ("records of activity", 100_000, activity),
    ];
    println!("\n| Input | Command | A tenth | Whole | Memory |\n|---|---|--:|--:|--:|");
    for (unit, size, setting) in
        settings.into_iter().filter(|(unit, ..)| format!("scale {unit}").contains(filter))
    {
        let [tenth, whole] = [size / 10, size].map(|size| measure(setting, size));
        for ((command, small, _), (_, large, memory)) in tenth.into_iter().zip(whole) {
            let shown = command.split(" {").next().unwrap_or(command);
            println!("| {size} {unit} | `{shown}` | {small:.0} ms | {large:.0} ms | {memory} MB |");
        }
    }
}

/// Each command with its median time and its peak memory.
fn measure(setting: Setting, size: usize) -> Vec<(&'static str, f64, usize)> {
    // Deleting many files slows the next writes, so every round's folder stays until the end.
    let benches: Vec<Workbench> = (0..ROUNDS).map(|_| Workbench::empty()).collect();
    let round =
        |bench| setting(bench, size).into_iter().map(|args| (args, once(bench, args))).collect();
    let rounds: Vec<Vec<_>> = benches.iter().map(round).collect();
    let of_command = |index: usize| {
        let (times, peaks): (Vec<Duration>, Vec<usize>) =
            rounds.iter().map(|round| round[index].1).unzip();
        (rounds[0][index].0, median(times), peaks.into_iter().max().unwrap_or(0))
    };
    (0..rounds[0].len()).map(of_command).collect()
}

fn once(bench: &Workbench, args: &str) -> (Duration, usize) {
    let mut command = bench.command("project", "time", "-q -f %M -o ../peak");
    let call = args.strip_prefix("mcp ").map(|call| call.split_once(' ').unwrap_or((call, "{}")));
    match call {
        Some((tool, arguments)) => {
            command.args([OURS, "mcp"]).stdin(session(bench, tool, arguments))
        }
        None => command.arg(OURS).args(args.split(' ')),
    };
    command.stdout(File::create(bench.path("output")).unwrap());
    bench.settle();
    let taken = time(&mut command, &[i32::from(args.starts_with("outdated"))]);
    assert!(call.is_none() || bench.read("output").contains(r#""isError":false"#), "{args}");
    (taken, bench.read("peak").trim().parse::<usize>().unwrap() / 1024)
}

fn session(bench: &Workbench, tool: &str, arguments: &str) -> File {
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "bench", "version": "0" } });
    let call =
        json!({ "name": tool, "arguments": arguments.parse::<serde_json::Value>().unwrap() });
    let messages = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call }),
    ];
    bench.write("input", messages.map(|message| format!("{message}\n")).concat());
    File::open(bench.path("input")).unwrap()
}

fn commit(bench: &Workbench, folder: &str) {
    for args in ["init -q", "add -A", "commit -q --allow-empty -m change"] {
        bench.time(folder, "git", args);
    }
}

fn skills(bench: &Workbench, count: usize) -> Vec<&'static str> {
    inputs::skills(bench, "pack", count);
    bench.time("project", OURS, "init --bare -p claude,codex");
    vec![
        "add ../pack",
        "sync",
        "update",
        "status",
        "list",
        "search deploy config",
        "doctor codex",
        "lint ../pack",
        r#"mcp get_skill {"name": "skill-7"}"#,
        r#"mcp triage_skill_request {"request": "deploy the config"}"#,
        "remove skill-7",
        "undo",
        "uninstall",
    ]
}

fn agents(bench: &Workbench, count: usize) -> Vec<&'static str> {
    inputs::agents(bench, "pack", count);
    bench.time("project", OURS, "init --bare -p all");
    vec!["add ../pack", "sync", "update", "build ../pack --out ../built"]
}

fn rules_and_servers(bench: &Workbench, count: usize) -> Vec<&'static str> {
    inputs::rules_and_servers(bench, "pack", count, "paths");
    bench.time("project", OURS, "init --bare -p all");
    // The second `sync` finds every file old enough to be remembered.
    vec!["add ../pack --rule * --mcp *", "sync", "sync", "update", "uninstall"]
}

/// Half of the size is in files of 45 MB, and half in files of 1 MB.
fn assets(bench: &Workbench, megabytes: usize) -> Vec<&'static str> {
    inputs::skills(bench, "pack", 1);
    let sizes = [45].repeat(megabytes / 90).into_iter().chain([1].repeat(megabytes / 2));
    for (number, size) in sizes.enumerate() {
        let content = [&[0][..], &number.to_le_bytes()].concat().repeat(size * 1_000_000 / 9);
        bench.write(&format!("pack/skills/skill-0/assets/{number}.bin"), content);
    }
    bench.time("project", OURS, "init --bare -p claude");
    vec!["add ../pack"]
}

fn long_history(bench: &Workbench, commits: usize) -> Vec<&'static str> {
    let commit = |number: usize| {
        let (name, who) = (format!("skill-{}", number % 100), "bench <bench@example.invalid>");
        let text = document(&name, number, "", 300);
        format!(
            "commit refs/heads/main\ncommitter {who} {number} +0000\ndata 0\nM 644 inline skills/{name}/SKILL.md\ndata {}\n{text}\n",
            text.len()
        )
    };
    bench.write("input", (0..commits).map(commit).collect::<String>());
    bench.time("pack", "git", "init -q --bare -b main");
    time(
        bench.command("pack", "git", "fast-import").stdin(File::open(bench.path("input")).unwrap()),
        &[0],
    );
    let manifest = format!(
        "platforms = ['claude', 'codex']\n[sources.pack]\ngit = 'file://{}'\n",
        bench.path("pack").display()
    );
    bench.write("project/skillfoundry.toml", manifest);
    vec!["sync", "update"]
}

/// Half of the projects follow a range, and half a tag. All are a release behind.
fn projects(bench: &Workbench, count: usize) -> Vec<&'static str> {
    inputs::skills(bench, "pack", 20);
    commit(bench, "pack");
    bench.time("pack", "git", "tag v1.0.0");
    for number in 0..count {
        let follows = if number % 2 == 0 { "version = '^1'" } else { "ref = 'v1.0.0'" };
        let manifest = format!(
            "platforms = ['claude', 'codex']\n[sources.pack]\ngit = 'file://{}'\n{follows}\n",
            bench.path("pack").display()
        );
        bench.write(&format!("code/{number}/skillfoundry.toml"), manifest);
        bench.time(&format!("code/{number}"), OURS, "sync");
    }
    bench.write("pack/skills/skill-0/notes.md", "New in this release.\n");
    commit(bench, "pack");
    bench.time("pack", "git", "tag v1.1.0");
    vec!["outdated --all", "update pack --to v1.1.0 --all"]
}

/// Each side changes one paragraph in fifty, and in every tenth of those both change a sentence.
fn merge(bench: &Workbench, kilobytes: usize) -> Vec<&'static str> {
    let base = document("large", 0, "", kilobytes * 1000);
    bench.write("pack/large/SKILL.md", &base);
    bench.time("project", OURS, "init --bare -p claude,codex");
    bench.time("project", OURS, "add ../pack");
    let edited = |edit: &dyn Fn(usize, &str) -> Option<String>| -> String {
        let lines = base.split_inclusive('\n').enumerate();
        lines.map(|(at, line)| edit(at, line).filter(|_| at > 5).unwrap_or(line.into())).collect()
    };
    bench.write(
        "project/.claude/skills/large/SKILL.md",
        edited(&|at, line| (at % 100 == 7).then(|| format!("Mine {line}"))),
    );
    let theirs = |at: usize, line: &str| {
        (at % 100 == 57 || at % 1000 == 7).then(|| line.replace(".\n", " too.\n"))
    };
    bench.write("pack/large/SKILL.md", edited(&theirs));
    vec!["update", "diff"]
}

/// Nearly every paragraph moves, and to another place on each side.
fn hostile_merge(bench: &Workbench, kilobytes: usize) -> Vec<&'static str> {
    let text = prose(0, kilobytes * 1000);
    let shuffled = |step: usize| {
        let mut paragraphs: Vec<_> = text.split_inclusive("\n\n").enumerate().collect();
        paragraphs.sort_by_key(|(at, _)| at * step % 100_003);
        document("large", 0, "", 0) + &paragraphs.iter().map(|(_, text)| *text).collect::<String>()
    };
    bench.write("pack/large/SKILL.md", shuffled(1));
    bench.time("project", OURS, "init --bare -p claude,codex");
    bench.time("project", OURS, "add ../pack");
    bench.write("project/.claude/skills/large/SKILL.md", shuffled(61_819));
    bench.write("pack/large/SKILL.md", shuffled(41_423));
    vec!["update --on-conflict ours"]
}

fn large_change(bench: &Workbench, lines: usize) -> Vec<&'static str> {
    bench.write("project/skillfoundry.toml", "[gate]\ntest = 'echo ok 1'\n");
    let write = |factor: usize| {
        for file in 0..lines / 200 {
            let function = |at: usize| {
                format!("def scale_{file}_{at}(value):\n    return value * {}\n", at * factor)
            };
            bench.write(
                &format!("project/src/part_{file}.py"),
                (0..100 * factor).map(function).collect::<String>(),
            );
        }
    };
    write(0);
    commit(bench, "project");
    write(1);
    vec!["--version", "hook stop", "gate"]
}

/// Each module imports the one before it. A module and its tests have 25 lines for each function.
fn write_modules(bench: &Workbench, modules: usize, functions: usize) {
    for module in 0..modules {
        let mut code =
            vec![format!("from part_{} import total_0 as base\n", module.saturating_sub(1))];
        let mut tests = vec![format!("from part_{module} import *\n")];
        for at in 0..functions {
            let step = "    for item in items:\n        if item.price > limit:\n            found.append(base(item, tax=1))\n";
            let steps = step.repeat(4);
            code.push(format!("\ndef total_{at}(items, limit):\n    # Adds them up.\n    found = []\n{steps}    return sum(found)\n"));
            let checks = format!("    assert total_{at}([Item(2)], 1) == {at}\n").repeat(6);
            tests.push(format!("\ndef test_total_{at}():\n{checks}"));
        }
        bench.write(&format!("project/src/part_{module}.py"), code.concat());
        bench.write(&format!("project/tests/test_{module}.py"), tests.concat());
    }
}

/// Every file doubles in length, and the old and the new tests are compared.
fn code_and_tests(bench: &Workbench, lines: usize) -> Vec<&'static str> {
    bench.write("project/skillfoundry.toml", "[gate]\ntest = 'echo ok 1'\n");
    write_modules(bench, lines / 200, 8);
    commit(bench, "project");
    write_modules(bench, lines / 200, 16);
    vec!["gate"]
}

/// The first command parses every file, and the others find the cache warm.
fn code_to_map(bench: &Workbench, lines: usize) -> Vec<&'static str> {
    write_modules(bench, lines / 400, 16);
    commit(bench, "project");
    vec!["map", "map --tokens 4000", "map query part_7.total_0"]
}

fn memories(bench: &Workbench, count: usize) -> Vec<&'static str> {
    let entry = |number: usize| {
        format!(
            "{}\n",
            json!({ "id": format!("{number:012x}"), "type": "fact", "content": prose(number, 1) })
        )
    };
    bench.write(
        "project/memory_bank/knowledge/facts.jsonl",
        (0..count).map(entry).collect::<String>(),
    );
    vec![
        "memory recall deploy config",
        "memory add Something",
        r#"mcp memory_recall {"query": "deploy config"}"#,
    ]
}

fn stories(bench: &Workbench, count: usize) -> Vec<&'static str> {
    let prd = "## Problem\nSlow.\n## Requirements\n- FR-1: Add.\n## Acceptance criteria\n- AC-1 (FR-1): 1 and 2 give 3.\n## Out of scope\n- Fractions.\n";
    bench.write("project/genesis/2027-01-01-sums.md", format!("---\ntitle: Sums\n---\n{prd}"));
    for number in 1..=count {
        let after = if number > 1 { format!("STORY-{}", number - 1) } else { String::new() };
        let keys = format!(
            "id: STORY-{number}\ntitle: Sum {number}\ncovers: [FR-1]\ndepends-on: [{after}]\nverify: [make]"
        );
        let story = format!("---\n{keys}\n---\n## Acceptance criteria\n- 1 and 2 give 3\n");
        bench.write(&format!("project/docs/stories/sums/STORY-{number}.md"), story);
    }
    commit(bench, "project");
    vec!["prd lint", "story list", "story claim", "mcp status"]
}

/// Stories of five records each, over a year, in a project with the bundled pack.
fn activity(bench: &Workbench, count: usize) -> Vec<&'static str> {
    bench.time("project", OURS, "init -p claude");
    bench.write("input", r#"{"tool_name": "Skill", "tool_input": {"skill": "prd"}}"#);
    let mut hook = bench.command("project", OURS, "hook loaded --platform claude");
    time(hook.stdin(File::open(bench.path("input")).unwrap()), &[0]);
    let mut projects =
        std::fs::read_dir(bench.path("home/.local/share/skillfoundry/projects")).unwrap();
    let log = projects.next().unwrap().unwrap().path().join("activity.jsonl");
    assert!(log.is_file());

    let record = |number: usize| {
        let story = format!("STORY-{}", number / 5);
        let skill = ["forge", "debug-failure", "write-tests"][number % 3];
        let tiers = json!({ "T0": "pass", "T1": "pass", "T2": "pass", "T3": "block", "T4": "pass", "T6": "pass" });
        let event = match number % 5 {
            0 => json!({ "claim": { "story": story } }),
            1 => json!({ "load": { "skill": skill } }),
            2 => {
                json!({ "session": { "host": "claude", "story": story, "skills": [skill], "tokens": number, "cost": 0.25 } })
            }
            3 => {
                json!({ "gate": { "verdict": "block", "tiers": tiers, "blocks": ["T3 test: failed"] } })
            }
            _ => json!({ "finish": { "story": story, "passed": !number.is_multiple_of(7) } }),
        };
        let time = format!("2026-{:02}-15T12:00:00.123456789Z", 1 + 12 * number / count);
        format!("{}\n", json!({ "time": time, "tree": number / 5, "event": event }))
    };
    std::fs::write(log, (0..count).map(record).collect::<String>()).unwrap();
    vec!["health"]
}
