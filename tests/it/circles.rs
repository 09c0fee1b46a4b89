//! No files import each other in a circle.
//!
//! A file imports the one that defines a name, so a `mod.rs` that only re-exports is in no circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

type ModulePath = Vec<String>;

#[derive(Default)]
struct Module {
    /// The paths of its `use` lines, and those spelled out in its code.
    imports: Vec<ModulePath>,
    inline: Vec<ModulePath>,
    re_exports: Vec<ModulePath>,
}

impl Module {
    fn parse(source: &str) -> Self {
        static USE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?m)^\s*(pub(?:\([^)]*\))? )?use ([^;]+);").unwrap());
        static INLINE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\b[a-z_]+(::\w+)+").unwrap());
        let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code: Vec<_> =
            code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        let code = code.join("\n");
        let mut module = Self::default();
        for found in USE.captures_iter(&code) {
            let list =
                if found.get(1).is_some() { &mut module.re_exports } else { &mut module.imports };
            list.extend(expand(&found[2]));
        }
        let rest = USE.replace_all(&code, "");
        module.inline.extend(INLINE.find_iter(&rest).flat_map(|found| expand(found.as_str())));
        module
    }
}

/// Each path of a `use` tree such as `a::{b, c::{self, d}}`.
fn expand(tree: &str) -> Vec<ModulePath> {
    let mut paths = Vec::new();
    let mut prefixes = vec![ModulePath::new()];
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let names =
            piece.trim_end_matches(['{', '}', ',']).split(" as ").next().unwrap().split("::");
        let names = names.map(str::trim).filter(|name| !name.is_empty() && *name != "self");
        let prefix = &prefixes[prefixes.len() - 1];
        let path: ModulePath = prefix.iter().cloned().chain(names.map(str::to_owned)).collect();
        if piece.ends_with('{') {
            prefixes.push(path);
            continue;
        }
        if path.len() > prefix.len() || piece.trim_start().starts_with("self") {
            paths.push(path);
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    paths
}

/// The module that defines what `path` names in the module `from`. `None` for another crate's name.
fn resolve(
    modules: &BTreeMap<ModulePath, Module>,
    from: &ModulePath,
    path: &[String],
) -> Option<ModulePath> {
    let mut at = from.clone();
    for (index, name) in path.iter().enumerate() {
        let child = [at.as_slice(), std::slice::from_ref(name)].concat();
        if name == "crate" {
            at.clear();
        } else if name == "super" {
            at.pop();
        } else if modules.contains_key(&child) {
            at = child;
        } else {
            let module = modules.get(&at)?;
            let mut known = module.re_exports.iter().chain(&module.imports);
            return match known.find(|other| other.last() == Some(name) && other[0] != *name) {
                Some(other) => resolve(modules, &at, &[other, &path[index + 1..]].concat()),
                None => (index > 0).then_some(at),
            };
        }
    }
    // A module's name alone imports nothing: its uses are found where they are spelled out.
    None
}

fn read_modules() -> BTreeMap<ModulePath, Module> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut modules = BTreeMap::new();
    for file in walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path()) {
        let name = file.strip_prefix(&root).unwrap().with_extension("");
        let path: ModulePath = name
            .iter()
            .map(|part| part.display().to_string())
            .filter(|part| part != "mod")
            .collect();
        if file.extension().is_some_and(|it| it == "rs") && !path.iter().any(|part| part == "tests")
        {
            modules.insert(path, Module::parse(&std::fs::read_to_string(file).unwrap()));
        }
    }
    modules
}

/// The sets of modules in which each one leads to every other.
fn circles(modules: &BTreeMap<ModulePath, Module>) -> BTreeSet<Vec<String>> {
    let imported = |(path, module): (&ModulePath, &Module)| -> (String, BTreeSet<String>) {
        let targets = module
            .imports
            .iter()
            .chain(&module.inline)
            .filter_map(|import| resolve(modules, path, import));
        (
            path.join("/"),
            targets.filter(|target| target != path).map(|target| target.join("/")).collect(),
        )
    };
    let edges: BTreeMap<_, _> = modules.iter().map(imported).collect();
    let mut reach: BTreeMap<&String, BTreeSet<&String>> = BTreeMap::new();
    for start in edges.keys() {
        let seen = reach.entry(start).or_default();
        let mut queue = vec![start];
        while let Some(next) = queue.pop() {
            queue.extend(edges[next].iter().filter(|target| seen.insert(target)));
        }
    }
    let circle = |(start, seen): (&&String, &BTreeSet<&String>)| -> Vec<String> {
        seen.iter().filter(|other| reach[*other].contains(start)).map(|it| (*it).clone()).collect()
    };
    reach.iter().map(circle).filter(|circle| !circle.is_empty()).collect()
}

#[test]
fn no_files_import_each_other() {
    let found = circles(&read_modules());
    let lines: Vec<_> = found.iter().map(|circle| circle.join(" ")).collect();
    assert!(lines.is_empty(), "move what they share into a file of its own:\n{}", lines.join("\n"));
}

#[test]
fn a_circle_is_found_through_a_re_export_and_an_inline_path() {
    let files = [
        ("a", "mod b;\npub use b::B;"),
        ("a/b", "use crate::{c::{self}, d::D};\nfn f() { c::run() }"),
        ("c", "use crate::a::B;"),
        ("d", "use std::fmt;"),
    ];
    let modules = files
        .map(|(path, source)| (expand(&path.replace('/', "::")).remove(0), Module::parse(source)));
    assert_eq!(circles(&modules.into()), [vec!["a/b".to_owned(), "c".to_owned()]].into());
}
