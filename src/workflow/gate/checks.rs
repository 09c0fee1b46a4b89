//! Changes to the checks themselves: to how linters and test runners are configured or started.

use serde_json::Value;

use super::input::GateInput;
use super::reviews::{FileReview, Reviews};
use crate::base::toml;
use crate::manifest::gate::Tier;
use crate::workflow::change::role;
use crate::workflow::change::texts::FileText;

/// How the names of files that configure linters and test runners start.
const SETTINGS: &[&str] = &[
    ".eslint",
    "eslint.config.",
    "biome.json",
    ".oxlintrc",
    "tsconfig",
    "jest.config.",
    "vitest.config.",
    "vitest.workspace.",
    ".mocharc",
    "playwright.config.",
    "ava.config.",
    "bunfig.toml",
    ".npmrc",
    "pytest.ini",
    "pytest.toml",
    "conftest.py",
    "tox.ini",
    "setup.cfg",
    ".flake8",
    "ruff.toml",
    ".ruff.toml",
    "mypy.ini",
    ".mypy.ini",
    "pyrightconfig.json",
    ".pylintrc",
    ".coveragerc",
    "clippy.toml",
    ".clippy.toml",
    "nextest.toml",
    "deny.toml",
    ".golangci.",
    ".rubocop",
    ".rspec",
    ".swiftlint.",
    "phpunit.xml",
    "checkstyle.xml",
    "Directory.Build.props",
    ".semgrep",
];

/// Files with other jobs too, and the parts of them that configure checks.
const SECTIONS: &[(&str, &[&str])] = &[
    ("package.json", &["/jest", "/eslintConfig", "/mocha", "/ava", "/scripts"]),
    (
        "pyproject.toml",
        &[
            "/tool/pytest",
            "/tool/ruff",
            "/tool/mypy",
            "/tool/pyright",
            "/tool/pylint",
            "/tool/coverage",
        ],
    ),
    (
        "Cargo.toml",
        &[
            "/lints",
            "/workspace/lints",
            "/workspace/exclude",
            "/workspace/default-members",
            "/test",
            "/lib/test",
            "/lib/doctest",
            "/lib/harness",
            "/package/autotests",
        ],
    ),
];

/// Build files in which a changed line matters if it speaks of checks.
const BUILD_FILES: &[&str] = &[
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "Rakefile",
    "vite.config.ts",
    "vite.config.js",
];

/// The paths of the files in which the change alters how checks run.
pub(crate) fn altered<'a>(
    input: &'a GateInput,
    reviews: &'a Reviews,
) -> impl Iterator<Item = &'a str> {
    let config = &input.settings.config;
    let commands: Vec<&String> = Tier::ALL.iter().flat_map(|tier| config.commands(*tier)).collect();
    // Checks that did not exist before cannot have been loosened.
    let had_checks = input.settings.was_set_up && input.change.base.is_some();
    let files = if had_checks { &reviews.files[..] } else { &[] };
    files.iter().filter(move |file| alters_checks(file.text, &commands)).map(FileReview::path)
}

fn alters_checks(text: &FileText, commands: &[&String]) -> bool {
    let path = &text.file.path;
    let name = role::file_name(path);
    let words = || commands.iter().flat_map(|command| command.split([' ', '"', '\'', '=', ';']));
    let is_run = words().any(|word| word.trim_start_matches("./") == path)
        || (name.to_lowercase().ends_with("makefile") && words().any(|word| word == "make"));
    if let Some((_, pointers)) = SECTIONS.iter().find(|(file, _)| *file == name) {
        let parse = |source: &str| match name {
            "package.json" => serde_json::from_str(source).unwrap_or_default(),
            _ => toml::parse::<Value>(source, name).unwrap_or_default(),
        };
        let old = parse(&text.old);
        let new = parse(&text.new);
        return pointers.iter().any(|at| match (old.pointer(at), new.pointer(at)) {
            // A new script runs nothing, unless the package manager calls it around another.
            (old, Some(Value::Object(new))) if *at == "/scripts" => {
                let old = old.and_then(Value::as_object).cloned().unwrap_or_default();
                let is_hook = |name: &String| name.starts_with("pre") || name.starts_with("post");
                old.iter().any(|(name, run)| new.get(name) != Some(run))
                    || new.keys().any(|name| is_hook(name) && !old.contains_key(name))
            }
            (old, new) => old != new,
        });
    }
    if BUILD_FILES.contains(&name) || role::extension(name) == "csproj" {
        let about_checks = |source: &str| -> Vec<String> {
            let lines = source.lines().map(|line| line.trim().to_lowercase());
            lines
                .filter(|line| {
                    ["test", "lint", "skip", "exclude", "warn"].iter().any(|it| line.contains(it))
                })
                .collect()
        };
        return about_checks(&text.old) != about_checks(&text.new);
    }
    // A script that the gate runs may hold the tests, so only a line that it loses is suspect.
    let loses_line = || {
        let kept: std::collections::HashSet<&str> = text.new.lines().collect();
        text.old.lines().any(|line| !kept.contains(line))
    };
    SETTINGS.iter().any(|start| name.starts_with(start))
        || path.ends_with(".cargo/config.toml")
        || (is_run && (!role::is_test(path) || loses_line()))
}
