//! Asking the test runners that a command may start for each test's result.
//!
//! The request travels in environment variables, so it reaches a runner through `npm test`, `make`
//! or any script. Reports go to a new temporary folder. Those that a build tool writes into the
//! project count only if this very run has written them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::SystemTime;

use regex::Regex;

use super::{TestResult, printed, reports};
use crate::base::error::Result;
use crate::base::text;
use crate::sys::env::Env;
use crate::sys::files;
use crate::sys::temp_folder::TempFolder;
use crate::workflow::change::paths::Paths;
use crate::workflow::change::role;
use crate::workflow::change::snapshot::Snapshot;

const PRELOAD: &str = include_str!("preload.cjs");
/// pytest expands the variable, which is set only inside a test. So a pytest that one of the tests
/// starts writes to another file, and is not taken for the project's own run.
const PYTEST_REPORT: &str = "pytest${PYTEST_CURRENT_TEST}.xml";
const BUILD_TOOL_REPORTS: [&str; 3] =
    ["target/surefire-reports", "target/failsafe-reports", "build/test-results"];

/// What a project's files say about where results can come from.
#[derive(Debug, Clone, Default)]
pub(crate) struct Layout {
    /// Files, folders and patterns of JUnit XML, from the project's root.
    reports: Vec<String>,
    has_node: bool,
    has_go: bool,
    has_dotnet: bool,
}

impl Layout {
    /// `configured` is `results` in `[gate]`.
    pub(crate) fn new(content: &Snapshot, configured: &[String]) -> Self {
        let mut layout = Self { reports: configured.to_vec(), ..Self::default() };
        let mut modules = BTreeSet::new();
        for path in content.0.keys() {
            let name = role::file_name(path);
            match role::extension(path) {
                "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "tsx" => layout.has_node = true,
                "go" => layout.has_go = true,
                "csproj" | "fsproj" | "vbproj" => layout.has_dotnet = true,
                "java" | "kt" | "groovy" | "scala" => {
                    modules.extend(path.find("src/test/").map(|end| &path[..end]));
                }
                _ if name == "pom.xml" || name.starts_with("build.gradle") => {
                    modules.insert(&path[..path.len() - name.len()]);
                }
                _ => {}
            }
        }
        for module in modules {
            layout.reports.extend(BUILD_TOOL_REPORTS.map(|folder| format!("{module}{folder}")));
        }
        layout
    }
}

/// Gathers the results of one command.
pub(crate) struct Collector<'a> {
    layout: &'a Layout,
    /// Where the command runs.
    root: &'a Path,
    inbox: TempFolder,
    /// The reports that were in the project before the command started.
    earlier: BTreeMap<PathBuf, Stamp>,
    pytest_runs: usize,
}

type Stamp = (Option<SystemTime>, u64);

impl<'a> Collector<'a> {
    pub(crate) fn new(layout: &'a Layout, root: &'a Path) -> Result<Self> {
        let inbox = TempFolder::new("results")?;
        Ok(Self {
            layout,
            root,
            inbox,
            earlier: find_reports(root, &layout.reports),
            pytest_runs: 0,
        })
    }

    /// The command line, with the flags changed that would keep a runner from naming its tests.
    /// These two runners have no variable for that.
    pub(crate) fn verbose(command: &str) -> String {
        static RULES: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
            [
                (r"(-m unittest(?: discover)?)( |$)", "$1 -v$2"),
                (r"(manage(?:\.py)? test)( |$)", "$1 -v 2$2"),
                (r"(cargo(?: \+\S+)? test(?: [^ ;&|]+)*?) (?:-q|--quiet)( |$)", "$1$2"),
            ]
            .map(|(pattern, new)| (Regex::new(pattern).expect("our patterns are valid"), new))
        });
        if !["unittest", "manage", "cargo"].iter().any(|word| command.contains(word)) {
            return command.to_owned();
        }
        let apply = |line: String, (regex, new): &(Regex, &str)| {
            regex.replace_all(&line, *new).into_owned()
        };
        RULES.iter().fold(command.to_owned(), apply)
    }

    /// Sets the variables that make each runner report.
    pub(crate) fn prepare(&self, shell: &mut Command, env: &Env) -> Result<()> {
        let inbox = self.inbox.path().to_string_lossy().replace('\\', "/");
        let extended = |old: Option<&str>, new: &str| {
            format!("{} {new}", old.unwrap_or_default()).trim().to_owned()
        };
        let flag = text::single_quoted(&format!("--junitxml={inbox}/{PYTEST_REPORT}"));
        shell.env("PYTEST_ADDOPTS", extended(env.var("PYTEST_ADDOPTS"), &flag));
        shell.env_remove("PYTEST_CURRENT_TEST");
        shell.envs([("NEXTEST_STATUS_LEVEL", "skip"), ("CARGO_TERM_QUIET", "false")]);
        if self.layout.has_node {
            fs_err::write(self.inbox.path().join("preload.cjs"), PRELOAD)?;
            let flag = format!("--require \"{inbox}/preload.cjs\"");
            shell.env("NODE_OPTIONS", extended(env.var("NODE_OPTIONS"), &flag));
            // A task runner's cache would replay the output of an earlier run.
            shell.envs([("TURBO_FORCE", "true"), ("NX_SKIP_NX_CACHE", "true")]);
        }
        if self.layout.has_go {
            // `-count=1` turns Go's cache of results off.
            shell.env("GOFLAGS", extended(go_flags(env).as_deref(), "-test.v=true -count=1"));
        }
        if self.layout.has_dotnet {
            shell.env("VSTestLogger", "trx").env("VSTestResultsDirectory", self.inbox.path());
        }
        Ok(())
    }

    /// Call while the command runs. Sets pytest's report aside, so that the next pytest in the same
    /// script does not overwrite it.
    pub(crate) fn poll(&mut self) {
        let kept = self.inbox.path().join(format!("pytest-{}.xml", self.pytest_runs));
        if std::fs::rename(self.inbox.path().join(PYTEST_REPORT), kept).is_ok() {
            self.pytest_runs += 1;
        }
    }

    /// Every result, once the command has ended. `output` has LF endings and no colours.
    pub(crate) fn finish(mut self, output: &str) -> Result<Vec<TestResult>> {
        self.poll();
        let mut paths = BTreeSet::new();
        for entry in fs_err::read_dir(self.inbox.path())? {
            paths.insert(entry?.path());
        }
        paths.retain(|path| is_report(path) || path.extension().is_some_and(|it| it == "json"));
        // Gradle copies reports out of its build cache without running a test.
        if !output.contains(":test FROM-CACHE") {
            let now = find_reports(self.root, &self.layout.reports).into_iter();
            paths.extend(
                now.filter(|(path, stamp)| self.earlier.get(path) != Some(stamp)).map(|it| it.0),
            );
        }
        let mut results = printed::parse(output);
        for path in paths {
            let found = reports::read(&path, self.root);
            results.extend(found.map_err(|error| error.context(files::shown(&path, self.root)))?);
        }
        Ok(results)
    }
}

/// The flags that Go would use. Our variable would hide those that `go env -w` has saved.
fn go_flags(env: &Env) -> Option<String> {
    if let Some(flags) = env.var("GOFLAGS") {
        return Some(flags.to_owned());
    }
    let mut go = Command::new(env.find_program("go")?);
    let output =
        go.args(["env", "GOFLAGS"]).env("GOTOOLCHAIN", "local").stdin(Stdio::null()).output();
    String::from_utf8(output.ok()?.stdout).ok().map(|flags| flags.trim().to_owned())
}

fn is_report(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "xml" || extension == "trx")
}

fn find_reports(root: &Path, patterns: &[String]) -> BTreeMap<PathBuf, Stamp> {
    let mut found = BTreeMap::new();
    for pattern in patterns {
        let is_literal = |part: &&str| !part.contains(['*', '?']);
        let start: Vec<&str> = pattern.split('/').take_while(is_literal).collect();
        let start = root.join(start.join("/"));
        let matcher = (!is_literal(&pattern.as_str())).then(|| Paths::new([pattern]));
        let mut walk = ignore::WalkBuilder::new(&start);
        walk.standard_filters(false);
        walk.filter_entry(|entry| {
            entry.file_name() != "node_modules" && entry.file_name() != ".git"
        });
        for entry in walk.build().flatten() {
            let path = entry.path();
            let is_wanted = (path == start || is_report(path))
                && matcher.as_ref().is_none_or(|it| it.contains(&files::shown(path, root)));
            if is_wanted
                && let Ok(metadata) = path.metadata()
                && metadata.is_file()
            {
                found.insert(path.to_owned(), (metadata.modified().ok(), metadata.len()));
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::Collector;

    #[test]
    fn only_flags_for_verbosity_are_changed() {
        for (written, run) in [
            ("python3 -m unittest discover -s t", "python3 -m unittest discover -v -s t"),
            ("python3 -m unittest", "python3 -m unittest -v"),
            ("cargo test --lib -q count", "cargo test --lib count"),
            ("cargo test && grep -q a b", "cargo test && grep -q a b"),
        ] {
            assert_eq!(Collector::verbose(written), run);
        }
    }
}
