//! Imports run one way, in the order of the table in `docs/architecture.md`.

use std::path::Path;

use regex::Regex;
use skillfoundry::model::item::Kind;

const INSTALLER: [&str; 6] = ["state", "plan", "apply", "engine", "library", "ops"];

#[test]
fn a_module_imports_only_those_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = std::fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `src/")?.split('`').next());
    let layers: Vec<&str> = rows.collect();
    let folders = std::fs::read_dir(root.join("src")).unwrap();
    let total = folders.filter(|entry| entry.as_ref().unwrap().path().is_dir()).count();
    assert_eq!(layers.len(), total, "the table lists every module");

    let import = Regex::new(r"\bcrate::([a-z_]+|\{[a-z_, ]+\})").unwrap();
    let mut faults = Vec::new();
    for (place, &layer) in layers.iter().enumerate() {
        let entries = walkdir::WalkDir::new(root.join("src").join(layer)).into_iter();
        for file in entries.map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
            let text = std::fs::read_to_string(file.path()).unwrap();
            let lists = import.captures_iter(&text).map(|found| found.extract::<1>().1[0]);
            for used in lists.flat_map(|list| list.split(['{', ',', ' ', '}'])) {
                let is_below = layers[place + 1..].contains(&used);
                if is_below || (INSTALLER.contains(&layer) && used == "workflow") {
                    faults.push(format!("{}: {used}", file.path().display()));
                }
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}

/// Everything else asks a kind for its facts, such as `is_folder`, so a new kind passes through it.
const MAY_NAME_A_KIND: &[&str] = &[
    // They define a kind, find it in a source, check it, or choose its place in a host.
    "model",
    "kind",
    "source",
    "lint",
    "render/targets.rs",
    "render/references.rs",
    // They have a key, a flag or a tool for one kind.
    "manifest",
    "cli/commands",
    "mcp",
    "ops/add/request.rs",
    "state/lock/v1.rs",
    // Features that are about particular kinds.
    "engine/built_in",
    "library",
    "eval",
    "ops/adopt",
    "ops/doctor/needs.rs",
    "ops/proposals",
];

#[test]
fn only_the_listed_modules_name_a_kind() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let variants = Kind::ALL.map(|kind| format!("{kind:?}")).join("|");
    let a_kind = Regex::new(&format!(r"\bKind::(({variants})\b|[*{{])")).unwrap();
    let mut faults = Vec::new();
    let entries = walkdir::WalkDir::new(&source).into_iter().map(Result::unwrap);
    for file in entries.filter(|entry| entry.file_type().is_file()) {
        let path = file.path().strip_prefix(&source).unwrap();
        let is_test = path.iter().any(|step| step == "tests" || step == "tests.rs");
        if is_test || MAY_NAME_A_KIND.iter().any(|allowed| path.starts_with(allowed)) {
            continue;
        }
        let text = std::fs::read_to_string(file.path()).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        if a_kind.is_match(code) {
            faults.push(path.display().to_string());
        }
    }
    assert_eq!(faults, [""; 0]);
}
