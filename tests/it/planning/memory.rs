//! `memory`.

use super::run;
use crate::support::Sandbox;

const FACTS: &str = "memory_bank/knowledge/facts.jsonl";

fn add(sandbox: &Sandbox, text: &str) -> String {
    run(sandbox, &["memory", "add", text, "--json"]).ok().json()["memory"]["id"]
        .as_str()
        .unwrap()
        .into()
}

/// Each entry found, as `weight content`.
fn recall(sandbox: &Sandbox, words: &str) -> Vec<String> {
    let json = sandbox.run(&format!("memory recall --json {words}")).ok().json();
    let line =
        |it: &serde_json::Value| format!("{} {}", it["weight"], it["content"].as_str().unwrap());
    json["memories"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn weights_follow_use_tests_and_corrections_by_appending_only() {
    let sandbox = Sandbox::new();
    let (redis, disk) = (add(&sandbox, "cache in redis"), add(&sandbox, "cache on disk"));
    assert_eq!(add(&sandbox, " cache in  redis\n"), redis);
    let start = sandbox.read(FACTS);
    sandbox.run(&format!("memory confirm {}", &redis[..6])).ok().says("0.60");
    assert_eq!(recall(&sandbox, "caching"), ["0.6 cache in redis", "0.5 cache on disk"]);
    for weight in ["0.70", "0.90", "1.00"] {
        sandbox.run(&format!("memory confirm {disk} --test reads_back")).ok().says(weight);
    }
    run(&sandbox, &["memory", "correct", &disk, "nothing is stored"]).ok().says("0.70");
    assert_eq!(recall(&sandbox, "disk"), ["0.7 nothing is stored", "0.3 cache on disk"]);
    sandbox.run(&format!("memory confirm {disk}")).exits(2).says("has corrected");
    sandbox.run("memory confirm nothing").exits(2).says("memory recall");
    assert!(sandbox.read(FACTS).starts_with(&start));

    sandbox.run("memory add tabs --type preference --tag style").ok();
    assert_eq!(recall(&sandbox, "style cache --type preference"), ["0.5 tabs"]);
    let stats = sandbox.run("memory stats --json").ok().json();
    assert_eq!([&stats["total"], &stats["types"]["fact"], &stats["corrected"]], [4, 3, 1]);
}

#[test]
fn recall_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run("memory recall anything").ok().says("memory add");
    assert!(!sandbox.exists(".skillfoundry") && !sandbox.exists("memory_bank"));
    add(&sandbox, "a fact");
    let before = sandbox.snapshot("../");
    assert_eq!(recall(&sandbox, "fact").len(), 1);
    assert_eq!(sandbox.snapshot("../"), before);
}

#[test]
fn secrets_and_hidden_text_are_refused() {
    let sandbox = Sandbox::new();
    let key = ["AKIA", "Q7ZP3M9X", "K2VD8RTB"].concat();
    let id = add(&sandbox, "a fact");
    let before = sandbox.read(FACTS);
    for args in ["add KEY", "add a --tag KEY", "correct ID KEY", "confirm ID --test KEY"] {
        let args = args.replace("ID", &id).replace("KEY", &key);
        sandbox.run(&format!("memory {args}")).exits(2).says("holds a secret").never_says(&key);
    }
    sandbox.run("memory add a\u{202e}b").exits(2).says("invisible");
    run(&sandbox, &["memory", "add", " "]).exits(2).says("empty");
    sandbox.run(&format!("memory add {}", "a".repeat(5000))).exits(2).says("longer than");
    assert_eq!(sandbox.read(FACTS), before);
    sandbox.write(FACTS, format!(r#"{{"content": "use {key}"}}"#));
    assert_eq!(recall(&sandbox, "use"), ["0.5 use [redacted]"]);
}

#[test]
fn a_line_torn_anywhere_loses_no_other_entry() {
    let sandbox = Sandbox::new();
    add(&sandbox, "lesson één");
    let whole = sandbox.read(FACTS);
    let numbered = |nth: usize| whole.replace("{\"id\":\"", &format!("{{\"id\":\"{nth}"));
    let mut file = Vec::new();
    for cut in 1..whole.len() - 1 {
        let glue: &[u8] = if cut % 2 == 0 { b"\n" } else { b"" };
        file.extend([numbered(cut).as_bytes(), &whole.as_bytes()[..cut], glue].concat());
    }
    sandbox.write(FACTS, [&file[..], b"{\"id\":\"x\",\"content\":"].concat());
    add(&sandbox, "a last lesson");
    let stats = sandbox.run("memory stats --json").ok().says("facts.jsonl:2").json();
    assert_eq!(stats["total"], whole.len() - 1);
}

#[test]
fn the_shell_script_versions_files_open() {
    let sandbox = Sandbox::new();
    let pretty = r#"{
  "id": "0b0e6f1c-52aa-4c1d-9d55-6f0c1c1f7a10",
  "type": "fact",
  "content": "Queues retry twice\n",
  "context": {
    "prd_id": ""
  },
  "weight": 0.8,
  "tags": [    ""],
  "lineage": { "parent_id": null, "supersedes": [], "superseded_by": null }
}
"#;
    sandbox.write(FACTS, format!("\u{feff}{}", pretty.replace('\n', "\r\n")));
    let newer = r#"{"id":"b","type":"pattern","content":"Queues drain","weight":null,"tags":null}"#;
    sandbox.write("memory_bank/knowledge/patterns-universal.jsonl", newer);
    sandbox.write("memory_bank/knowledge/agent-stats.jsonl", r#"{"schema_version":"1.0"}"#);
    sandbox.run("memory confirm 0b0e6f1c").ok();
    assert_eq!(recall(&sandbox, "queue"), ["0.9 Queues retry twice", "0.5 Queues drain"]);
    sandbox.run("memory stats").ok().never_says("skipped");
}

#[test]
fn two_branches_merge_without_a_conflict() {
    let sandbox = Sandbox::new();
    let shared = add(&sandbox, "lesson shared");
    sandbox.commit(".");
    sandbox.git("branch other");
    for branch in ["other", "main"] {
        sandbox.git(&format!("switch -q {branch}"));
        add(&sandbox, &format!("lesson {branch}"));
        sandbox.run(&format!("memory confirm {shared}")).ok();
        sandbox.commit(".");
    }
    sandbox.git("merge -q other -m merge");
    let mut found = recall(&sandbox, "lesson");
    found.sort();
    assert_eq!(found, ["0.5 lesson main", "0.5 lesson other", "0.7 lesson shared"]);
}

#[test]
fn only_lessons_from_three_projects_cross_over_and_only_when_asked() {
    let sandbox = Sandbox::new();
    let projects = [
        ["Pin the toolchain version", "Mock the system clock", "Use pnpm for installs"],
        ["pin toolchain versions.", "Never mock the system clock", "Use npm for installs"],
        ["Always pin the toolchain version", "Mock the system clock", "Use pnpm for installs"],
    ];
    for (nth, lessons) in projects.iter().enumerate() {
        sandbox.write(&format!("../{nth}/skillfoundry.toml"), "");
        for lesson in lessons {
            run(&sandbox, &["memory", "add", lesson, "-C", &format!("../{nth}")]).ok();
        }
    }
    sandbox.write(&format!("../clone/{FACTS}"), sandbox.read(&format!("../0/{FACTS}")));
    let paths = ["0", "1", "2", "clone", "gone"].map(|name| sandbox.root.join(name));
    let registry = format!("version = 1\nprojects = {}\n", serde_json::json!(paths));
    sandbox.write("../home/.local/share/skillfoundry/projects.toml", registry);

    let listed = sandbox.run("memory promote").ok().says("gone").says("--copy").stdout;
    assert!(
        listed.ends_with("3 projects  Pin the toolchain version\n") && listed.lines().count() == 1,
        "{listed}"
    );
    assert_eq!(recall(&sandbox, "pin mock"), [""; 0]);
    sandbox.run("memory promote --copy").ok().says("copied 1 lesson");
    sandbox.run("memory promote --copy").ok().says("no new lesson");
    assert_eq!(recall(&sandbox, "pin mock"), ["0.5 Pin the toolchain version"]);
    assert!(!sandbox.exists("memory_bank"));
}

#[test]
fn a_type_reads_the_same_however_it_is_typed() {
    let sandbox = Sandbox::new();
    sandbox.write(FACTS, "{\"id\":\"a1\",\"type\":\" Decision.\",\"content\":\"Use cents\"}\n");
    sandbox.run("memory recall cents --type DECISIONS").ok().says("Use cents");
}
