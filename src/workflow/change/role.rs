//! What a file is to the gate, told from its path.

use std::path::Path;

use crate::base::error::Result;
use crate::manifest;
use crate::manifest::overrides::Overrides;
use crate::model::platform::Platform;
use crate::model::platforms::Platforms;
use crate::sys::local;
use crate::workflow::project::{PRDS, STORIES};
use crate::workflow::store;

/// The files and folders that skillfoundry and the hosts keep in a project.
#[derive(Debug, Clone)]
pub(crate) struct Tooling(Vec<String>);

impl Tooling {
    pub(crate) fn read(root: &Path) -> Result<Self> {
        let overrides = Overrides::read(root)?.platforms;
        let mut places: Vec<String> = Platforms::embedded().all().iter().flat_map(places).collect();
        if !overrides.is_empty() {
            // An override is part of the change, so it must not be able to exempt `src`.
            let moved = Platforms::with_overrides(&overrides)?;
            let moved = moved.all().iter().flat_map(self::places);
            places.extend(moved.filter(|place| place.starts_with('.') && place.contains('/')));
        }
        places.extend([".skillfoundry", manifest::FILE, "skillfoundry.lock"].map(String::from));
        Ok(Self(places))
    }

    /// Those that are folders in a project.
    pub(crate) fn folders(mut self, root: &Path) -> Vec<String> {
        self.0.sort();
        self.0.dedup();
        self.0.retain(|place| !place.ends_with('/') && root.join(place).is_dir());
        self.0
    }

    /// Whether a path is the project's own work: neither tooling nor a record.
    pub(crate) fn is_code(&self, path: &str) -> bool {
        is_checked(path) && !self.0.iter().any(|place| is_within(path, place))
    }
}

fn places(platform: &Platform) -> Vec<String> {
    let mut places = platform.detect.paths.clone();
    if let Some(skills) = &platform.skills {
        places.extend(skills.project.iter().chain(&skills.loading.reads).cloned());
        let extras = skills.extras.values().filter_map(|extra| extra.project.as_deref());
        places.extend(extras.filter_map(|file| Some(file.rsplit_once('/')?.0.to_owned())));
    }
    places.extend(platform.agents.as_ref().and_then(|agents| agents.project.clone()));
    let settings = platform.hooks.iter().chain(&platform.mcp);
    places.extend(settings.flat_map(|file| file.project.iter().chain(&file.hides)).cloned());
    places.extend(platform.instructions.as_ref().map(|instructions| instructions.file.clone()));
    places
}

pub(crate) fn is_within(path: &str, place: &str) -> bool {
    path.strip_prefix(place).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether evidence depends on a file. It does not on PRDs, stories, memories and litter.
pub(crate) fn is_checked(path: &str) -> bool {
    let is_record = (extension(path) == "md"
        && (is_within(path, PRDS) || is_within(path, STORIES)))
        || (is_within(path, "memory_bank")
            && [".jsonl", ".md", "/.gitattributes"].iter().any(|end| path.ends_with(end)));
    !is_record
        && !is_litter(path)
        && !is_within(path, local::FOLDER)
        && !is_within(path, store::FOLDER)
}

pub(crate) fn is_litter(path: &str) -> bool {
    file_name(path) == ".DS_Store" || (extension(path) == "pyc" && path.contains("__pycache__/"))
}

/// Dependencies and build output, which are left out while untracked even if nothing ignores them.
pub(crate) fn is_installed_or_built(root: &Path, path: &str) -> bool {
    path.match_indices('/').any(|(end, _)| match file_name(&path[..end]) {
        "node_modules" => true,
        "target" => root.join(&path[..end]).join("CACHEDIR.TAG").is_file(),
        ".venv" | "venv" => root.join(&path[..end]).join("pyvenv.cfg").is_file(),
        _ => false,
    })
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `None` for a file in the project's root.
pub(crate) fn folder(path: &str) -> Option<&str> {
    Some(path.rsplit_once('/')?.0)
}

pub(crate) fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub(crate) fn is_lock_file(path: &str) -> bool {
    let name = file_name(path);
    matches!(extension(name), "lock" | "lockb" | "lockfile")
        || matches!(name, "go.sum" | "package-lock.json" | "pnpm-lock.yaml" | "Package.resolved")
}

/// Prose and data, where a word like `TODO` stands for no missing code.
pub(crate) fn is_prose_or_data(path: &str) -> bool {
    const ENDINGS: [&str; 18] = [
        "md", "mdx", "markdown", "txt", "rst", "adoc", "json", "jsonl", "csv", "tsv", "svg",
        "snap", "map", "po", "patch", "diff", "log", "golden",
    ];
    is_lock_file(path) || ENDINGS.iter().any(|ending| extension(path).eq_ignore_ascii_case(ending))
}

/// Program code, as against docs, data and configuration.
pub(crate) fn is_source(path: &str) -> bool {
    const ENDINGS: &str = "py pyx js jsx mjs cjs ts tsx mts cts vue svelte astro rs go java kt scala \
        groovy clj cs fs vb c h cc cpp cxx hpp m mm swift rb php pl pm lua r jl dart ex exs erl hs \
        ml elm nim zig sol sql sh bash zsh ps1 bat cmd bats feature";
    let extension = extension(path);
    ENDINGS.split(' ').any(|ending| extension.eq_ignore_ascii_case(ending))
}

/// Whether a file's name says that it is text.
pub(crate) fn is_named_as_text(path: &str) -> bool {
    const SETTINGS: &str = "env ini cfg conf config properties toml yaml yml xml html css pem";
    is_source(path)
        || (is_prose_or_data(path) && extension(path) != "lockb")
        || SETTINGS.split(' ').any(|ending| extension(path).eq_ignore_ascii_case(ending))
}

/// Whether a file belongs to the tests whatever it holds. [`is_test`] also takes in names such as
/// `spec_parser.py`, which may be the product's.
pub(crate) fn is_surely_test(path: &str) -> bool {
    const FOLDERS: [&str; 7] =
        ["test", "tests", "__tests__", "__snapshots__", "__mocks__", "testdata", "e2e"];
    let name = file_name(path);
    path.split('/').rev().skip(1).any(|folder| FOLDERS.contains(&folder))
        || path.starts_with("spec/")
        || matches!(name, "conftest.py" | "tests.rs")
        || [".test.", ".spec.", "_test.go"].iter().any(|part| name.contains(part))
}

/// Whether tests can be in this file.
pub(crate) fn may_hold_tests(path: &str) -> bool {
    !is_prose_or_data(path) && (is_test(path) || matches!(extension(path), "rs" | "zig"))
}

pub(crate) fn is_test(path: &str) -> bool {
    let is_test_word = |word: &str| {
        ["test", "tests", "spec", "specs", "e2e", "testdata", "conftest", "bats"]
            .iter()
            .any(|known| word.eq_ignore_ascii_case(known))
            || ["Test", "Tests", "Spec"].iter().any(|ending| word.ends_with(ending))
    };
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    // `ab_test_router.py` and `api-spec.yaml` are no tests.
    let mut ends = name
        .split('.')
        .flat_map(|part| part.split(['_', '-']).take(1).chain(part.rsplit(['_', '-']).take(1)));
    let is_data = matches!(extension(path), "yaml" | "yml" | "json" | "toml");
    extension(path) == "feature"
        || folders.split(['/', '_', '.', '-']).any(is_test_word)
        || (!is_data && ends.any(is_test_word))
}
