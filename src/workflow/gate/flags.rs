//! Changes to the checks themselves, which a person should see.

use serde_json::Value;

use super::{Case, source};
use crate::base::diagnostic::Diagnostic;
use crate::base::{text, toml};
use crate::manifest::gate::Tier;
use crate::workflow::change::role;
use crate::workflow::change::texts::{FileText, Texts};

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

pub(crate) fn find(case: &Case, texts: &Texts) -> Vec<Diagnostic> {
    let mut flags = Vec::new();
    for what in &case.settings.weakened {
        let flag = Diagnostic::warning("gate-weakened", format!("the change {what} in `[gate]`"))
            .in_file(crate::manifest::FILE);
        let renew = case
            .standard
            .as_ref()
            .filter(|it| it.gate.is_some())
            .map(|it| format!(", then {}", reclaim(&it.story.id)));
        flags.push(flag.hint(format!(
            "the settings from before it were applied too; if a person wants the new ones, they commit and merge them on their own, while the old commands still pass{}",
            renew.unwrap_or_default()
        )));
    }
    if let Some(standard) = &case.standard {
        let id = &standard.story.id;
        flags.extend(standard.loosened.iter().map(|what| {
            Diagnostic::warning("story-changed", format!("since its claim, {id} {what}"))
                .in_file(&standard.story.path)
                .hint(format!(
                    "the criteria and commands from the claim still hold; to drop them, {}",
                    reclaim(id)
                ))
        }));
    }
    if case.settings.was_set_up {
        let commands: Vec<&String> =
            Tier::ALL.iter().flat_map(|tier| case.settings.config.commands(*tier)).collect();
        let changed =
            texts.files.iter().filter(|text| text.file.is_code && case.change.base.is_some());
        flags.extend(changed.filter(|text| alters_checks(text, &commands)).map(|text| {
            Diagnostic::warning(
                "checks-changed",
                format!("the change alters how checks run, in `{}`", text.file.path),
            )
            .in_file(&text.file.path)
            .hint("have a person confirm that no check was loosened")
        }));
    }
    flags.extend(removed_tests(texts));
    if case.settings.config.commands(Tier::T3).is_empty() {
        let flag = Diagnostic::warning(
            "no-test-command",
            "there is no test command, so the gate cannot say pass",
        );
        flags.push(flag.in_file(crate::manifest::FILE).hint("run `skillfoundry gate --setup`"));
    }
    flags.extend(case.lost_base.iter().map(|base| {
        let message = format!(
            "git no longer has `{base}`, where the story began, so its commits were not judged"
        );
        Diagnostic::warning("base-lost", message).hint("run `skillfoundry gate --since REF`")
    }));
    flags
}

fn reclaim(story: &str) -> String {
    format!("run `skillfoundry story fail`, `retry` and `claim` on {story}")
}

fn alters_checks(text: &FileText, commands: &[&String]) -> bool {
    let (path, name) = (&text.file.path, role::file_name(&text.file.path));
    let words = || commands.iter().flat_map(|command| command.split([' ', '"', '\'', '=', ';']));
    let is_run = words().any(|word| word.trim_start_matches("./") == path)
        || (name.to_lowercase().ends_with("makefile") && words().any(|word| word == "make"));
    if let Some((_, pointers)) = SECTIONS.iter().find(|(file, _)| *file == name) {
        let parse = |source: &str| match name {
            "package.json" => serde_json::from_str(source).unwrap_or_default(),
            _ => toml::parse::<Value>(source, name).unwrap_or_default(),
        };
        let (old, new) = (parse(&text.old), parse(&text.new));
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
    let kept: std::collections::HashSet<&str> = text.new.lines().filter(|_| is_run).collect();
    SETTINGS.iter().any(|start| name.starts_with(start))
        || path.ends_with(".cargo/config.toml")
        || (is_run && (!role::is_test(path) || text.old.lines().any(|line| !kept.contains(line))))
}

/// Deleting a failing test is the quickest way to a green run.
fn removed_tests(texts: &Texts) -> Option<Diagnostic> {
    let count = |source: &str| source.lines().filter(|line| source::declares_test(line)).count();
    let holders = || {
        texts
            .files
            .iter()
            .filter(|text| text.file.is_code && source::may_hold_tests(&text.file.path))
    };
    let loser =
        holders().find(|text| !text.old.is_empty() && count(&text.old) > count(&text.new))?;
    let (before, after) =
        holders().fold((0, 0), |(old, new), text| (old + count(&text.old), new + count(&text.new)));
    let lost = usize::checked_sub(before, after).filter(|lost| *lost > 0)?;
    let message =
        format!("the change removes {}, as in `{}`", text::count(lost, "test"), loser.file.path);
    Some(
        Diagnostic::warning("tests-removed", message)
            .in_file(&loser.file.path)
            .hint("have a person confirm that none is needed"),
    )
}
