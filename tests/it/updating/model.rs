//! Random sequences of everything that users do, checked against a model of what they wrote.
//!
//! The model is a set of numbered lines. The user and upstream each add and delete lines of their
//! own, so which lines an item must and must not have is always known.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::project::{CLAUDE, CONTRACT, SHARED, UPSTREAM};
use crate::support::{Run, Sandbox};

/// Each item's file in the source, and its copies.
const ITEMS: [(&str, &str, &[&str]); 2] = [
    ("s", UPSTREAM, &[CLAUDE, SHARED]),
    ("a", CONTRACT, &[".claude/agents/a.md", ".codex/agents/a.toml", ".gemini/agents/a.md"]),
];
const PLATFORMS: [&str; 3] = ["claude", "codex", "gemini"];

#[derive(Debug, Clone)]
enum Step {
    Write {
        item: usize,
        copy: usize,
        at: usize,
    },
    Delete {
        item: usize,
        copy: usize,
        at: usize,
    },
    Upstream {
        item: usize,
        at: usize,
    },
    TogglePlatform(usize),
    Sync,
    Update,
    /// An update that is taken back at once.
    UpdateAndUndo,
    SwitchBranch,
    FreshClone,
    DeleteLocal,
    ChangeTemplate,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        6 => (0..2_usize, 0..3_usize, 1..30_usize).prop_map(|(item, copy, at)| Step::Write { item, copy, at }),
        3 => (0..2_usize, 0..3_usize, 0..40_usize).prop_map(|(item, copy, at)| Step::Delete { item, copy, at }),
        4 => (0..2_usize, 1..30_usize).prop_map(|(item, at)| Step::Upstream { item, at }),
        2 => (0..3_usize).prop_map(Step::TogglePlatform),
        3 => Just(Step::Sync),
        3 => Just(Step::Update),
        1 => Just(Step::UpdateAndUndo),
        2 => Just(Step::SwitchBranch),
        1 => Just(Step::FreshClone),
        1 => Just(Step::DeleteLocal),
        1 => Just(Step::ChangeTemplate),
    ]
}

/// What the user has done on one branch, by item.
#[derive(Debug, Clone, Default)]
struct Branch {
    written: [BTreeSet<String>; 2],
    deleted: [BTreeSet<String>; 2],
}

struct World {
    sandbox: Sandbox,
    here: Branch,
    there: Branch,
    is_on_main: bool,
    upstream: [BTreeSet<String>; 2],
    counter: usize,
}

impl World {
    fn new(ignores_claude: bool) -> Self {
        let sandbox = Sandbox::installed("claude,codex");
        sandbox.write(".gitignore", if ignores_claude { ".claude/\n" } else { "" });
        sandbox.run("sync").ok();
        sandbox.commit(".");
        sandbox.git("branch other");
        Self {
            sandbox,
            here: Branch::default(),
            there: Branch::default(),
            is_on_main: true,
            upstream: Default::default(),
            counter: 0,
        }
    }

    /// The lines of the body in each copy that exists.
    fn copies(&self, item: usize) -> BTreeMap<&'static str, Vec<String>> {
        let is_body = |line: &&str| {
            ["Step ", "User ", "Upstream "].iter().any(|start| line.starts_with(start))
        };
        let lines = |copy: &str| {
            self.sandbox.read(copy).lines().filter(is_body).map(str::to_owned).collect()
        };
        ITEMS[item]
            .2
            .iter()
            .filter(|copy| self.sandbox.exists(copy))
            .map(|copy| (*copy, lines(copy)))
            .collect()
    }

    fn insert(&mut self, file: &str, who: &str, below: &str) -> String {
        self.counter += 1;
        let line = format!("{who} {} says so.", self.counter);
        self.sandbox.edit(file, &format!("{below}\n"), &format!("{below}\n{line}\n"));
        line
    }

    fn take(&mut self, step: &Step) {
        match *step {
            Step::Write { item, copy, at } | Step::Delete { item, copy, at } => {
                let copies = self.copies(item);
                let (file, lines) = copies.iter().nth(copy % copies.len()).unwrap();
                let line = lines[at % lines.len()].clone();
                if matches!(step, Step::Write { .. }) {
                    let new = self.insert(file, "User", &line);
                    self.here.written[item].insert(new);
                } else {
                    self.sandbox.edit(file, &format!("{line}\n"), "");
                    self.here.written[item].remove(&line);
                    self.here.deleted[item].insert(line);
                }
            }
            Step::Upstream { item, at } => {
                let line = self.insert(
                    ITEMS[item].1,
                    "Upstream",
                    &format!("Step {at} of {}.", ITEMS[item].0),
                );
                self.upstream[item].insert(line);
            }
            Step::TogglePlatform(index) => {
                let manifest = self.sandbox.read("skillfoundry.toml");
                let has = |platform: &str| manifest.contains(&format!("\"{platform}\""));
                // One tracked host always stays, so that git holds every edit.
                if !has(PLATFORMS[index]) {
                    self.command(&format!("init -p {}", PLATFORMS[index]));
                } else if index == 0 || (has("codex") && has("gemini")) {
                    self.command(&format!("remove -p {}", PLATFORMS[index]));
                }
            }
            Step::Sync => drop(self.command("sync")),
            Step::Update => drop(self.command("update")),
            Step::UpdateAndUndo => {
                self.sandbox.run("sync pack --share");
                let before = self.sandbox.snapshot(".");
                if self.command("update").json()["history"].is_number() {
                    self.sandbox.run("undo").ok();
                }
                assert!(self.sandbox.snapshot(".") == before);
            }
            Step::SwitchBranch | Step::FreshClone if self.command("sync").code != Some(0) => {}
            Step::SwitchBranch => {
                self.sandbox.commit(".");
                self.sandbox.git(if self.is_on_main {
                    "checkout -q other"
                } else {
                    "checkout -q main"
                });
                self.is_on_main = !self.is_on_main;
                std::mem::swap(&mut self.here, &mut self.there);
                self.command("sync");
            }
            Step::FreshClone => {
                self.sandbox.commit(".");
                self.sandbox.git("clean -q -d -x -f");
                self.command("sync").ok();
            }
            Step::DeleteLocal => {
                drop(std::fs::remove_dir_all(self.sandbox.path(".skillfoundry/local")));
            }
            Step::ChangeTemplate => {
                self.counter += 1;
                let template = format!(
                    "---\nname: {{{{ name }}}}\ndescription: Number {0}\n---\n\nFrame {0}.\n\n{{{{ body -}}}}\n",
                    self.counter
                );
                self.sandbox.write(".skillfoundry/templates/claude-agent.md", template);
            }
        }
    }

    fn command(&self, command: &str) -> Run {
        self.sandbox.run("sync pack --share");
        let run = self.sandbox.run(&format!("{command} --json"));
        let report = run.json();
        assert!(matches!(run.code, Some(0 | 1)), "{run:?}");
        for (item, (name, ..)) in ITEMS.iter().enumerate() {
            let copies = self.copies(item);
            let anywhere = |line: &String| copies.values().any(|lines| lines.contains(line));
            assert!(
                self.here.written[item].iter().all(anywhere),
                "a line of the user's is lost\n{copies:#?}\n{run:?}"
            );
            let outcome = report["items"]
                .as_array()
                .unwrap()
                .iter()
                .find(|outcome| outcome["name"] == *name)
                .unwrap();
            if outcome["action"] == "held" {
                assert_eq!((run.code, &outcome["state"]), (Some(1), &"conflict".into()), "{run:?}");
                continue;
            }
            assert!(
                copies.values().collect::<BTreeSet<_>>().len() == 1,
                "the copies disagree\n{copies:#?}\n{run:?}"
            );
            assert!(
                !self.here.deleted[item].iter().any(anywhere),
                "a deleted line is back\n{copies:#?}\n{run:?}"
            );
            let mut due = self.upstream[item].difference(&self.here.deleted[item]);
            assert!(
                command != "update" || due.all(anywhere),
                "upstream's change did not arrive\n{copies:#?}\n{run:?}"
            );
        }
        run
    }
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(3), max_shrink_iters: 60, failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_work_is_ever_lost(ignores_claude: bool, steps in prop::collection::vec(step(), 8..30)) {
        let mut world = World::new(ignores_claude);
        steps.iter().chain([&Step::Update]).for_each(|step| world.take(step));
    }
}
