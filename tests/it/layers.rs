//! Imports run one way, in the order of the table in `docs/architecture.md`.

use std::path::Path;

use regex::Regex;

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

    let import = Regex::new(r"\bcrate::([a-z_]+)").unwrap();
    let mut faults = Vec::new();
    for (place, &layer) in layers.iter().enumerate() {
        let entries = walkdir::WalkDir::new(root.join("src").join(layer)).into_iter();
        for file in entries.map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
            let text = std::fs::read_to_string(file.path()).unwrap();
            for (_, [used]) in import.captures_iter(&text).map(|found| found.extract()) {
                let is_below = layers[place + 1..].contains(&used);
                if is_below || (INSTALLER.contains(&layer) && used == "workflow") {
                    faults.push(format!("{}: {used}", file.path().display()));
                }
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}
