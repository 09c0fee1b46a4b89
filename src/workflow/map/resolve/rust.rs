//! Rust's paths, followed through the tree that `mod` declarations make.

use std::collections::HashMap;

use serde_json::Value;

use super::index::{Index, folder, join};
use crate::base::toml;
use crate::syntax::ImportKind;
use crate::workflow::change::role;

#[derive(Default)]
pub(crate) struct Crates {
    /// Each library's root file, by the name that other crates use.
    libraries: HashMap<String, usize>,
    children: HashMap<(usize, String), usize>,
    parents: HashMap<usize, usize>,
}

impl Crates {
    pub(crate) fn new(index: &Index) -> Self {
        let mut crates = Self::default();
        for package in index.folders_with("Cargo.toml") {
            let manifest: Value =
                toml::parse(&index.read(&join(package, "Cargo.toml")), "Cargo.toml")
                    .unwrap_or_default();
            let name = manifest["lib"]["name"].as_str().or(manifest["package"]["name"].as_str());
            let root = join(package, manifest["lib"]["path"].as_str().unwrap_or("src/lib.rs"));
            if let (Some(name), Some(root)) = (name, index.find(&root, &[""])) {
                crates.libraries.insert(name.replace('-', "_"), root);
            }
        }
        for (file, (path, outline)) in index.files.iter().enumerate() {
            for declaration in
                outline.imports.iter().filter(|import| import.kind == ImportKind::Module)
            {
                let name = declaration.path.trim_start_matches("self::");
                // `a.rs` keeps its modules in `a/`. A `mod.rs` or a crate's root keeps them beside it.
                let folders = [path.trim_end_matches(".rs"), folder(path)];
                let find = |folder| index.find(&join(folder, name), &[".rs", "/mod.rs"]);
                if let Some(child) =
                    folders.into_iter().find_map(find).filter(|child| *child != file)
                {
                    crates.children.insert((file, name.to_owned()), child);
                    crates.parents.insert(child, file);
                }
            }
        }
        crates
    }

    /// The file of the innermost module in a path.
    pub(crate) fn resolve(&self, index: &Index, from: usize, path: &str) -> Option<usize> {
        let child = |file: usize, name: &str| self.children.get(&(file, name.to_owned())).copied();
        let mut names = path.trim_start_matches("::").split("::").map(str::trim);
        let mut file = match names.next()? {
            "self" => from,
            "super" => *self.parents.get(&from)?,
            "crate" => {
                let outwards =
                    std::iter::successors(Some(from), |file| self.parents.get(file).copied());
                // Bounded, because broken declarations can form a circle.
                outwards.take(index.files.len()).last()?
            }
            name => child(from, name).or_else(|| self.libraries.get(name).copied())?,
        };
        // How many names lead below `file`, into its inline modules or its items.
        let mut depth = 0;
        for name in names {
            match child(file, name) {
                _ if name == "super" && depth > 0 => depth -= 1,
                _ if name == "super" => file = *self.parents.get(&file)?,
                Some(module) if depth == 0 => file = module,
                _ => depth += 1,
            }
        }
        Some(file)
    }

    /// For a `tests.rs`, the module that it is in.
    pub(crate) fn tested_by(&self, index: &Index, file: usize) -> Vec<usize> {
        if role::file_name(index.path(file)) != "tests.rs" {
            return Vec::new();
        }
        self.parents.get(&file).copied().into_iter().collect()
    }
}
