//! The user's own memory on several machines. A machine is a data folder beside the project.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

const REMOTE: &str = "../memory.git";

fn with_remote() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&format!("init -q --bare -b trunk {REMOTE}"));
    sandbox
}

fn command(sandbox: &Sandbox, machine: &str, args: &[&str]) -> Command {
    let mut command = sandbox.command(&[&["memory"], args].concat());
    command.env("SKILLFOUNDRY_HOME", sandbox.path(&format!("../{machine}")));
    command
}

fn on(sandbox: &Sandbox, machine: &str, args: &[&str]) -> Run {
    Run::of(&mut command(sandbox, machine, args))
}

/// Adds "note TEXT", and returns its id.
fn add(sandbox: &Sandbox, machine: &str, text: &str) -> String {
    id_of(
        &on(sandbox, machine, &["add", "-g", "--json", &format!("note {text}")]).ok().json()["memory"],
    )
}

fn id_of(memory: &Value) -> String {
    memory["id"].as_str().unwrap().to_owned()
}

#[track_caller]
fn sync(sandbox: &Sandbox, machine: &str) -> Value {
    on(sandbox, machine, &["sync", REMOTE, "--json"]).ok().json()
}

/// Every entry with the word "note", by id.
fn notes(sandbox: &Sandbox, machine: &str) -> BTreeMap<String, Value> {
    let found =
        on(sandbox, machine, &["recall", "-g", "note", "--limit=999", "--json"]).ok().json();
    found["memories"].as_array().unwrap().iter().map(|it| (id_of(it), it.clone())).collect()
}

/// Every object that the remote has ever been sent, as text.
fn all_sent(sandbox: &Sandbox) -> String {
    let args = ["-C", REMOTE, "cat-file", "--batch-all-objects", "--batch"];
    String::from_utf8_lossy(&sandbox.program("git").args(args).output().unwrap().stdout)
        .into_owned()
}

fn sync_at_once(sandbox: &Sandbox, machines: &[&str]) {
    std::thread::scope(|scope| {
        for machine in machines {
            scope.spawn(move || sync(sandbox, machine));
        }
    });
}

#[derive(Debug, Clone)]
enum Step {
    Add,
    /// Each number picks one of the machine's uncorrected entries.
    Confirm(usize),
    Correct(usize),
    Forget(usize),
    Sync,
    BothSync,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        2 => Just(Step::Add),
        3 => (0..3_usize).prop_map(Step::Confirm),
        3 => (0..3_usize).prop_map(Step::Correct),
        1 => (0..3_usize).prop_map(Step::Forget),
        1 => Just(Step::Sync),
        1 => Just(Step::BothSync),
    ]
}

/// What all machines together have been told.
#[derive(Default)]
struct Model {
    /// By id, each entry's text and number of confirmations.
    entries: BTreeMap<String, (String, u64)>,
    /// From a correction to the entry that it corrects.
    corrects: BTreeMap<String, String>,
    forgotten: BTreeSet<String>,
}

impl Model {
    fn run(&mut self, sandbox: &Sandbox, machine: &str, step: &Step) {
        let text = format!("number {}", self.entries.len());
        let pick = |number: &usize| {
            let mut known: Vec<Value> = notes(sandbox, machine).into_values().collect();
            known.retain(|it| it["corrected_by"].is_null());
            known.sort_by_key(|it| it["content"].to_string());
            known.get(number % known.len().max(1)).map(id_of)
        };
        match step {
            Step::Add => {
                self.entries.insert(add(sandbox, machine, &text), (format!("note {text}"), 0));
            }
            Step::Confirm(number) => {
                let Some(id) = pick(number) else { return };
                on(sandbox, machine, &["confirm", &id]).ok();
                self.entries.get_mut(&id).unwrap().1 += 1;
            }
            Step::Correct(number) => {
                let Some(old) = pick(number) else { return };
                let text = format!("note {text}");
                let saved = on(sandbox, machine, &["correct", &old, &text, "--json"]).ok().json();
                self.entries.insert(id_of(&saved["memory"]), (text, 0));
                self.corrects.insert(id_of(&saved["memory"]), old);
            }
            Step::Forget(number) => {
                let Some(id) = pick(number) else { return };
                on(sandbox, machine, &["forget", &id]).ok();
                let chain = std::iter::successors(Some(id), |id| self.corrects.get(id).cloned());
                self.forgotten.extend(chain);
            }
            Step::Sync => sync_at_once(sandbox, &[machine]),
            Step::BothSync => sync_at_once(sandbox, &["a", "b"]),
        }
    }
}

fn config() -> Config {
    let quick = Config {
        cases: 5,
        rng_seed: RngSeed::Fixed(21),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..Config::default()
    };
    // `PROPTEST_CASES` and the like override these.
    proptest::test_runner::contextualize_config(quick)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn two_machines_lose_nothing_and_agree(
        steps in prop::collection::vec((prop_oneof![Just("a"), Just("b")], step()), 10..24),
    ) {
        let sandbox = with_remote();
        let mut model = Model::default();
        let start = [("a", Step::Add), ("b", Step::Add), ("a", Step::BothSync), ("a", Step::BothSync)];
        let end = [("a", Step::BothSync), ("a", Step::BothSync), ("new", Step::Sync)];
        for (machine, step) in start.iter().chain(&steps).chain(&end) {
            model.run(&sandbox, machine, step);
        }
        let found = notes(&sandbox, "a");
        prop_assert_eq!(&found, &notes(&sandbox, "b"));
        prop_assert_eq!(&found, &notes(&sandbox, "new"));
        model.entries.retain(|id, _| !model.forgotten.contains(id));
        prop_assert!(found.keys().eq(model.entries.keys()), "{found:?} for {:?}", model.entries);
        for (id, (text, confirmations)) in &model.entries {
            prop_assert_eq!(&found[id]["content"], &json!(text));
            prop_assert_eq!(&found[id]["confirmations"], &json!(confirmations));
            let is_corrected = model.corrects.values().any(|old| old == id);
            prop_assert_eq!(found[id]["corrected_by"].is_string(), is_corrected);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_push_that_loses_a_race_is_made_again_on_the_winners_commit() {
    let sandbox = with_remote();
    let ids = ["a", "b"].map(|machine| add(&sandbox, machine, machine));
    // The first push is held back until the other machine has pushed.
    let [hook, remote, other] = [".git-hook", REMOTE, "../b"].map(|path| sandbox.path(path));
    let script = format!(
        "#!/bin/sh\nmkdir '{}' 2>/dev/null || exit 0\n\
         env -i PATH=\"$PATH\" HOME=\"$HOME\" SKILLFOUNDRY_HOME='{}' skillfoundry memory sync '{}'\n",
        hook.display(),
        other.display(),
        remote.display()
    );
    sandbox.write("../memory.git/hooks/pre-receive", script);
    sandbox.set_mode("../memory.git/hooks/pre-receive", 0o755);
    let report = sync(&sandbox, "a");
    assert_eq!([&report["received"], &report["sent"]], [1, 1]);
    assert_eq!(sandbox.git("-C ../memory.git rev-list --count trunk"), "2\n");
    on(&sandbox, "b", &["sync"]).ok().says("received 1 change, sent 0");
    assert!(ids.iter().all(|id| notes(&sandbox, "b").contains_key(id)));
    assert!(sync(&sandbox, "a")["commit"].is_null());
}

#[test]
fn of_a_project_only_what_was_promoted_is_sent() {
    let sandbox = with_remote();
    for project in ["../shop", "../blog", "../wiki"] {
        sandbox.run(&format!("init {project} --bare -p claude")).ok();
        for text in ["Pin the toolchain before a release", &format!("Only in {project}")] {
            Run::of(&mut sandbox.command(&["-C", project, "memory", "add", text])).ok();
        }
    }
    sandbox.run("-C ../shop memory sync ../memory.git").ok().says("sent 0");
    sandbox.run("memory promote --copy").ok();
    let id = id_of(&sandbox.run("memory recall -g toolchain --json").json()["memories"][0]);
    sandbox.run(&format!("-C ../shop memory confirm {id} --test shop_builds")).ok();
    sandbox.run("-C ../shop memory sync").ok().says("sent 2");
    let sent = all_sent(&sandbox);
    assert!(
        sent.contains("Pin the toolchain") && !sent.contains("shop") && !sent.contains("Only in")
    );
    sync(&sandbox, "b");
    on(&sandbox, "b", &["recall", "toolchain"]).ok().says("0.70");
}

#[test]
fn a_secret_is_refused_and_no_later_push_carries_it() {
    let key = ["AKIA", "Q7ZP3M9X", "K2VD8RTB"].concat();
    let escaped = key.replacen('A', "\\u0041", 1);
    for fields in [
        format!(r#""content":"The key is {escaped}""#),
        format!(r#""content":"The key","tags":["{key}"]"#),
    ] {
        let sandbox = with_remote();
        add(&sandbox, "a", "harmless");
        sandbox.write("../a/memory/old.jsonl", format!("{{\"id\":\"leaky\",{fields}}}\n"));
        on(&sandbox, "a", &["sync", REMOTE])
            .exits(2)
            .says("`leaky` holds a secret")
            .never_says(&key);
        assert_eq!(all_sent(&sandbox), "");
        on(&sandbox, "a", &["correct", "leaky", "It is in the vault"]).never_says(&key);
        on(&sandbox, "a", &["sync", REMOTE]).exits(2);
        on(&sandbox, "a", &["forget", "--global", "leaky"]).ok().never_says(&key);
        sync(&sandbox, "a");
        let sent = all_sent(&sandbox);
        assert!(sent.contains("harmless") && !sent.contains(&key[4..]), "{sent}");
    }
}

#[test]
fn a_remote_that_cannot_be_used_is_a_clear_error_and_is_not_remembered() {
    let sandbox = with_remote();
    add(&sandbox, "a", "first");
    on(&sandbox, "a", &["sync"]).exits(2).says("no repository on this machine yet");
    sync(&sandbox, "a");
    add(&sandbox, "a", "second");
    let before = sandbox.snapshot("../a/memory");
    let refused = |url: &str, text: &str| on(&sandbox, "a", &["sync", url]).exits(2).says(text);
    refused(&sandbox.url("../nowhere.git"), "cannot reach").never_says("Cloning");
    refused(&format!("{}#main", sandbox.url(REMOTE)), "a whole repository");
    on(&sandbox, "a", &["sync", "--offline"]).exits(2).says("needs the network");
    for (file, text, error) in [
        ("src/main.rs", "", "something other than memory, such as `src/main.rs`"),
        ("skillfoundry-memory.json", "{\"version\": 2}", "a newer skillfoundry"),
    ] {
        sandbox.write(&format!("../other/{file}"), text);
        sandbox.commit("../other");
        refused("../other", error);
    }
    // Git refuses a push to the branch that is checked out.
    sandbox.write("../checkout/README.md", "Mine.\n");
    sandbox.commit("../checkout");
    refused("../checkout", "refused the push").never_says("Total");
    assert_eq!(sandbox.snapshot("../a/memory"), before);
    on(&sandbox, "a", &["sync"]).ok().says("sent 1");
}

#[test]
fn files_from_other_tools_and_edits_by_hand_lose_no_text() {
    let sandbox = Sandbox::new();
    sandbox.write("../start/README.md", "Mine.\n");
    sandbox.commit("../start");
    sandbox.git(&format!("clone -q --bare ../start {REMOTE}"));
    let torn = "{\"id\":\"torn\",\"content\":\"no";
    sandbox.write(
        "../a/memory/facts.jsonl",
        format!("\u{feff}{{\r\n \"id\": \"one\", \"content\": \"note old\", \"more\": 1\r\n}}\r\n{{\"content\":\"note bare \"}}\r\n{torn}"),
    );
    assert_eq!(sync(&sandbox, "a")["damaged"], json!(["facts.jsonl:5"]));
    sandbox.edit("../a/memory/facts.jsonl", "note old", "note edited");
    for machine in ["a", "b"] {
        sync(&sandbox, machine);
    }
    let found = notes(&sandbox, "b");
    let texts: BTreeSet<&str> = found.values().map(|it| it["content"].as_str().unwrap()).collect();
    assert_eq!(texts, ["note bare", "note edited", "note old"].into());
    assert_eq!(found, notes(&sandbox, "a"));
    let file = sandbox.read("../a/memory/facts.jsonl");
    assert!(file.contains(torn) && file.contains("\"more\":1"), "{file}");
    assert_eq!(sandbox.git("-C ../memory.git show main:README.md"), "Mine.\n");
}

#[test]
fn a_memory_that_the_first_release_wrote_arrives_whole() {
    let sandbox = with_remote();
    sandbox.write("../a/memory/decisions.jsonl", include_str!("../../released/0.1.0-memory.jsonl"));
    for machine in ["a", "b"] {
        sync(&sandbox, machine);
    }
    let found = notes(&sandbox, "b");
    assert_eq!(found, notes(&sandbox, "a"));
    let summary = |it: &Value| format!("{} {} {}", it["content"], it["weight"], it["tags"]);
    let expected = [
        r#""note: rebase before merging" 0.8 ["git"]"#,
        r#""note: indent with tabs" 0.3 []"#,
        r#""note: indent with spaces" 0.7 []"#,
    ];
    assert_eq!(
        found.values().map(summary).collect::<BTreeSet<_>>(),
        expected.map(String::from).into()
    );
}

#[test]
fn a_forgotten_correction_does_not_bring_the_mistake_back() {
    let sandbox = Sandbox::new();
    let wrong = add(&sandbox, "a", "wrong");
    let right = on(&sandbox, "a", &["correct", &wrong, "note right", "--json"]).json();
    on(&sandbox, "a", &["forget", &id_of(&right["memory"])]).ok().says("note wrong");
    assert_eq!(notes(&sandbox, "a").len(), 0);
    add(&sandbox, "a", "right");
    assert_eq!(notes(&sandbox, "a").len(), 1);
}
