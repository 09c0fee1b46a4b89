//! A project's folders, and the file in each that shows a stack.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::base::text;
use crate::sys::files;

pub(crate) const IDS: [&str; 13] = [
    "rust",
    "node",
    "typescript",
    "react",
    "react-native",
    "python",
    "go",
    "java",
    "dotnet",
    "ruby",
    "swift",
    "terraform",
    "make",
];

/// Folders whose projects are not the product.
const NOT_THE_PRODUCT: [&str; 18] = [
    "agents",
    "bench",
    "benches",
    "build",
    "dist",
    "doc",
    "docs",
    "example",
    "examples",
    "fixtures",
    "node_modules",
    "skills",
    "target",
    "test",
    "tests",
    "third_party",
    "vendor",
    "venv",
];

/// The root first, then its subfolders, then theirs.
pub(super) fn project_folders(root: &Path) -> Vec<Folder> {
    let mut folders = vec![Folder::read(root.to_owned(), String::new())];
    let mut level = 0..1;
    for _ in 0..2 {
        let below: Vec<Folder> = folders[level].iter().flat_map(Folder::subfolders).collect();
        level = folders.len()..folders.len() + below.len();
        folders.extend(below);
    }
    folders
}

pub(super) struct Folder {
    pub path: PathBuf,
    /// From the project's root, for which it is empty.
    pub place: String,
    pub names: BTreeSet<String>,
}

impl Folder {
    pub(super) fn read(path: PathBuf, place: String) -> Self {
        let entries = fs_err::read_dir(&path).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        Self { path, place, names }
    }

    fn subfolders(&self) -> impl Iterator<Item = Self> {
        let is_folder = |name: &&String| {
            fs_err::symlink_metadata(self.path.join(name)).is_ok_and(|found| found.is_dir())
        };
        (self.names.iter())
            .filter(|name| !name.starts_with('.') && !NOT_THE_PRODUCT.contains(&name.as_str()))
            .filter(is_folder)
            .map(|name| Self::read(self.path.join(name), self.shown(name)))
    }

    /// A name in this folder, as a path from the project's root.
    pub(super) fn shown(&self, name: &str) -> String {
        if self.place.is_empty() { name.to_owned() } else { format!("{}/{name}", self.place) }
    }

    /// The first of these names that is here. A leading `*` matches any start.
    pub(super) fn first(&self, patterns: &[&str]) -> Option<&str> {
        let found = patterns.iter().find_map(|pattern| match pattern.strip_prefix('*') {
            Some(ending) => self.names.iter().find(|name| name.ends_with(ending)),
            None => self.names.get(*pattern),
        });
        found.map(String::as_str)
    }

    pub(super) fn has(&self, pattern: &str) -> bool {
        self.first(&[pattern]).is_some()
    }

    /// A file that cannot be read shows nothing.
    pub(super) fn text(&self, name: &str) -> String {
        files::read_text(&self.path.join(name)).ok().flatten().unwrap_or_default()
    }

    pub(super) fn package_json(&self) -> Json {
        serde_json::from_str(text::without_bom(&self.text("package.json"))).unwrap_or_default()
    }

    pub(super) fn depends_on(&self, package: &str) -> Option<&str> {
        let name = self.first(&["package.json"])?;
        let json = self.package_json();
        let lists = ["dependencies", "devDependencies", "peerDependencies"];
        lists.iter().any(|list| json[list].get(package).is_some()).then_some(name)
    }

    pub(super) fn evidence(&self, id: &str) -> Option<&str> {
        let is_root = self.place.is_empty();
        match id {
            "rust" => self.first(&["Cargo.toml"]),
            "node" => self.first(&["package.json"]),
            "typescript" => self.first(&["tsconfig.json"]).or_else(|| self.depends_on(id)),
            "react" | "react-native" => self.depends_on(id),
            "terraform" => self.first(&["*.tf"]),
            "python" => self
                .first(&["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile"])
                .or_else(|| self.loose_python()),
            "go" => self.first(&["go.mod"]),
            "java" => self.first(&["pom.xml", "build.gradle", "build.gradle.kts"]),
            "dotnet" => self.first(&["*.sln", "*.slnx", "*.csproj", "*.fsproj", "*.vbproj"]),
            "ruby" => self.first(&["Gemfile", "*.gemspec"]),
            "swift" => self.first(&["Package.swift", "*.xcodeproj"]),
            "make" if is_root => self.first(&["GNUmakefile", "Makefile", "makefile"]),
            _ => None,
        }
    }

    /// Python needs no project file, but a script beside another language's is only a tool.
    fn loose_python(&self) -> Option<&str> {
        let others = ["rust", "node", "go", "java", "dotnet", "ruby", "swift"];
        if !self.place.is_empty() || others.iter().any(|id| self.evidence(id).is_some()) {
            return None;
        }
        self.first(&["*.py"])
    }
}
