//! The imports of JavaScript and TypeScript: relative paths, `paths` and `baseUrl` in
//! `tsconfig.json`, and the packages of a workspace.

use std::collections::HashMap;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;

use super::index::{Index, ancestors, folder, join};

const ENDINGS: [&str; 15] = [
    ".ts",
    ".tsx",
    ".d.ts",
    ".mts",
    ".cts",
    ".js",
    ".jsx",
    ".mjs",
    ".cjs",
    "",
    "/index.ts",
    "/index.tsx",
    "/index.d.ts",
    "/index.js",
    "/index.jsx",
];
const MAX_EXTENDS: usize = 8;

pub(crate) struct Projects {
    /// By the folder of a `tsconfig.json`: patterns, each with one of its replacements, best first.
    aliases: HashMap<String, Vec<(String, String)>>,
    /// By name: a package's folder, and the `main` and the like that it names.
    packages: HashMap<String, (String, Vec<String>)>,
}

impl Projects {
    pub(crate) fn new(index: &Index) -> Self {
        let mut projects = Self { aliases: HashMap::new(), packages: HashMap::new() };
        for name in ["jsconfig.json", "tsconfig.json"] {
            for folder in index.folders_with(name) {
                projects.aliases.insert(folder.to_owned(), aliases(index, join(folder, name)));
            }
        }
        for folder in index.folders_with("package.json") {
            let package = json(index, &join(folder, "package.json"));
            let entries =
                ["/source", "/exports", "/exports/.", "/exports/./import", "/module", "/main"];
            let entries =
                entries.iter().filter_map(|at| package.pointer(at)?.as_str()).map(String::from);
            if let Some(name) = package["name"].as_str() {
                projects.packages.insert(name.to_owned(), (folder.to_owned(), entries.collect()));
            }
        }
        projects
    }

    pub(crate) fn resolve(&self, index: &Index, from: &str, import: &str) -> Option<usize> {
        if import.starts_with('.') {
            return find(index, &join(folder(from), import));
        }
        let aliases = ancestors(from).find_map(|folder| self.aliases.get(folder));
        let by_alias = aliases.into_iter().flatten().find_map(|(pattern, target)| {
            let matched = match pattern.split_once('*') {
                Some((start, end)) => import.strip_prefix(start)?.strip_suffix(end)?,
                None => (pattern == import).then_some("")?,
            };
            find(index, &target.replace('*', matched))
        });
        by_alias.or_else(|| self.in_workspace(index, import))
    }

    fn in_workspace(&self, index: &Index, import: &str) -> Option<usize> {
        let name_parts = if import.starts_with('@') { 2 } else { 1 };
        let end = import.match_indices('/').nth(name_parts - 1).map_or(import.len(), |(at, _)| at);
        let (name, subpath) = import.split_at(end);
        let (package, entries) = self.packages.get(name)?;
        // Its entry is often build output, which is not on the map.
        let sources = ["", "src", "source", "lib"].map(|sources| format!("{sources}{subpath}"));
        let entries = if subpath.is_empty() { &entries[..] } else { &[] };
        entries.iter().chain(&sources).find_map(|entry| find(index, &join(package, entry)))
    }
}

/// TypeScript names a source file by the ending that it will have once it is compiled.
fn find(index: &Index, path: &str) -> Option<usize> {
    let stem = [".js", ".jsx", ".mjs", ".cjs"].iter().find_map(|ending| path.strip_suffix(ending));
    let typed = stem.and_then(|stem| index.find(stem, &ENDINGS[..5]));
    typed.or_else(|| index.find(path, &ENDINGS))
}

fn json(index: &Index, path: &str) -> Value {
    let root = CstRootNode::parse(&index.read(path), &ParseOptions::default());
    root.ok().and_then(|root| root.to_serde_value()).unwrap_or_default()
}

fn aliases(index: &Index, mut config: String) -> Vec<(String, String)> {
    let mut base = None;
    let mut paths = None;
    for _ in 0..MAX_EXTENDS {
        let settings = json(index, &config);
        let options = &settings["compilerOptions"];
        let here = folder(&config).to_owned();
        base = base.or_else(|| Some(join(&here, options["baseUrl"].as_str()?)));
        paths = paths.or_else(|| Some((here.clone(), options["paths"].as_object()?.clone())));
        let Some(parent) = settings["extends"].as_str() else { break };
        config = format!("{}.json", join(&here, parent).trim_end_matches(".json"));
    }
    let (paths_folder, paths) = paths.unwrap_or_default();
    let mut aliases = Vec::new();
    for (pattern, targets) in &paths {
        for target in targets.as_array().into_iter().flatten().filter_map(Value::as_str) {
            aliases.push((pattern.clone(), join(base.as_ref().unwrap_or(&paths_folder), target)));
        }
    }
    aliases.sort_by_key(|(pattern, _)| std::cmp::Reverse(pattern.find('*').unwrap_or(usize::MAX)));
    aliases.extend(base.map(|base| ("*".to_owned(), join(&base, "*"))));
    aliases
}
