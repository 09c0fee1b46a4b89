//! T3, second half: the tests that existed before a change keep their say.

use std::collections::{BTreeSet, HashSet};

use super::checks;
use super::declared::Declared;
use super::doctests::{self, Doctest};
use super::input::{self, GateInput};
use super::report::placed;
use super::reviews::{FileReview, Reviews};
use super::text_rules;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::text;
use crate::manifest::gate::Tier;
use crate::scan::secrets;
use crate::syntax::Test;
use crate::workflow::change::role;
use crate::workflow::change::scratch::Scratch;
use crate::workflow::command::{Planned, Ran, Runner};
use crate::workflow::results::{TestResult, TestStatus};
use crate::workflow::store;
use crate::workflow::story::{PinnedStory, Story};

/// An old test that the change has removed, skipped or rewritten.
struct Touched<'a> {
    path: &'a str,
    old: &'a Test,
    /// Where it is now.
    line: usize,
    fate: &'static str,
}

/// A warning for each old test that is gone, skipped or changed. Runs nothing.
pub(crate) fn name(input: &GateInput, reviews: &Reviews) -> Vec<Diagnostic> {
    let declared = Declared::new(&input.stories());
    let mut touched = touched(input, reviews);
    touched.retain(|it| !declared.covers(it.path, &it.old.name));
    touched
        .iter()
        .map(Touched::warning)
        .chain(lost_in_unparsed(reviews))
        .chain(lost_doctests(input, reviews, &declared).iter().map(doctest_warning))
        .collect()
}

/// Runs the old tests on the new code. One that passed at the base and now does not is an error.
pub(crate) fn run(
    input: &GateInput,
    reviews: &Reviews,
    pinned: &PinnedStory,
    runner: &mut Runner,
) -> Result<Vec<Diagnostic>> {
    let own_files = || reviews.files.iter().filter(|file| !input.predates_claim(file.text.file));
    let declared = Declared::new(&[&pinned.story]);
    let lost = lost_doctests(input, reviews, &declared);
    let had_tests = |file: &&FileReview| {
        (file.text.file.old.is_some() && (file.is_test_file() || file.had_inline_tests()))
            || doctests::is_changed_prose(file)
            || lost.iter().any(|doctest| doctest.path == file.path())
    };
    let edited: Vec<&str> = own_files().filter(had_tests).map(FileReview::path).collect();
    let alters_checks = checks::altered(input, reviews).next().is_some();
    // A new test file can switch old assertions off, and so hide what an edit to old code broke.
    let may_hide = own_files().any(|file| file.is_test_file() && file.text.file.old.is_none())
        && own_files().any(|file| !file.is_test_file() && file.text.file.old.is_some());
    let mut commands = input.tier_commands(Tier::T3);
    if commands.is_empty() {
        commands = input.verification();
    }
    if (edited.is_empty() && !alters_checks && !may_hide)
        || input.change.base.is_none()
        || commands.is_empty()
    {
        return Ok(name(input, reviews));
    }
    let on_new_code =
        run_in(&with_old_tests(input, reviews, &lost)?, "-old-tests", &commands, runner)?;
    let touched = touched(input, reviews);
    let passes_still = |it: &Touched| {
        results(&on_new_code).any(|run| run.has_passed() && run.is_run_of(&it.old.name))
    };
    if on_new_code.iter().all(Ran::passed) && !alters_checks && touched.iter().all(passes_still) {
        return Ok(name(input, reviews));
    }
    let at_base = run_in(&base(input, reviews, &lost)?, "-base", &commands, runner)?;

    let comparison = Comparison { declared, reviews, edited, alters_checks, at_base, on_new_code };
    let mut findings = comparison.errors(&pinned.story, &touched);
    let has_results = results(&comparison.at_base).next().is_some();
    for test in &touched {
        let passed = results(&comparison.at_base)
            .any(|run| run.has_passed() && run.is_run_of(&test.old.name));
        let is_reported = findings.iter().any(|it| it.path == test.path && it.line == test.line);
        if (passed || !has_results)
            && !is_reported
            && !comparison.declared.covers(test.path, &test.old.name)
        {
            findings.push(test.warning());
        }
    }
    findings.extend(lost_in_unparsed(reviews));
    findings.extend(lost.iter().map(doctest_warning));
    Ok(findings)
}

fn run_in(
    copy: &Scratch,
    label: &'static str,
    commands: &[Planned],
    runner: &mut Runner,
) -> Result<Vec<Ran>> {
    runner.run_all(commands, &input::workplace(copy, label))
}

fn results(runs: &[Ran]) -> impl Iterator<Item = &TestResult> {
    runs.iter().flat_map(|ran| ran.tests.iter())
}

/// The project as it is now, with the tests as they were before the story.
fn with_old_tests(input: &GateInput, reviews: &Reviews, lost: &[Doctest]) -> Result<Scratch> {
    let mut wanted = input.change.content.clone();
    let mut spliced = Vec::new();
    for file in reviews.files.iter().filter(|file| !input.predates_claim(file.text.file)) {
        if file.is_test_file() || doctests::is_changed_prose(file) {
            wanted.set(file.path(), file.text.file.old.as_ref());
        } else if file.text.file.new.is_some() {
            let text = file.new_code_with_old_tests();
            let code = text.as_ref().unwrap_or(&file.text.new);
            let text = doctests::restored(file.path(), code, lost).or(text);
            spliced.extend(text.map(|text| (file.path(), text)));
        }
    }
    let copy = Scratch::new(&input.change, &wanted, &input.project.env)?;
    for (path, text) in spliced {
        copy.write(path, text.as_bytes())?;
    }
    Ok(copy)
}

/// The project before the story. The lost doctests are added here too, so that their names match.
fn base(input: &GateInput, reviews: &Reviews, lost: &[Doctest]) -> Result<Scratch> {
    let copy = Scratch::new(&input.change, &input.change.before, &input.project.env)?;
    for file in &reviews.files {
        if let Some(text) = doctests::restored(file.path(), &file.text.old, lost) {
            copy.write(file.path(), text.as_bytes())?;
        }
    }
    Ok(copy)
}

/// The old tests, run on the old code and on the new.
struct Comparison<'a> {
    declared: Declared,
    reviews: &'a Reviews<'a>,
    /// The old test files that the story has edited or deleted.
    edited: Vec<&'a str>,
    alters_checks: bool,
    at_base: Vec<Ran>,
    on_new_code: Vec<Ran>,
}

impl Comparison<'_> {
    fn errors(&self, story: &Story, touched: &[Touched]) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        for (before, after) in self.at_base.iter().zip(&self.on_new_code) {
            let hint = format!(
                "mend the code (see `{}`); if the story is meant to change this behaviour, it says so before its claim, in `changes-tests`",
                after.log
            );
            let broken = self.broken(before, after);
            let has_failures = after.tests.iter().any(|it| it.status == TestStatus::Failed);
            if !after.passed() && !has_failures && (before.passed() || !broken.is_empty()) {
                errors.extend(self.whole_suite_error(story, touched).map(|error| error.hint(hint)));
                continue;
            }
            for (result, what) in broken {
                let place = self.source_of(result);
                let path = place.map_or(&*result.suite, |(path, _)| path);
                if self.declared.covers(path, &result.name) {
                    continue;
                }
                let name = store::shortened(&secrets::redact(&result.name), 120);
                let error =
                    Diagnostic::error("old-test-fails", format!("the old test `{name}` {what}"));
                let now =
                    touched.iter().find(|it| it.path == path && result.is_run_of(&it.old.name));
                let line = now.map(|it| it.line).or(place.map(|(_, test)| *test.lines.start()));
                let path = place.map_or(&*story.path, |(path, _)| path);
                errors.push(placed(error.hint(&hint), path, line.unwrap_or(1)));
            }
        }
        errors
    }

    /// The tests that passed at the base and do not pass on the new code, each with what it does.
    fn broken<'r>(&self, before: &'r Ran, after: &Ran) -> Vec<(&'r TestResult, &'static str)> {
        let with = |status| -> HashSet<(&str, &str)> {
            let results = after.tests.iter().filter(|it| it.status == status);
            results.map(|it| (&*it.suite, &*it.name)).collect()
        };
        let passed = with(TestStatus::Passed);
        let failed = with(TestStatus::Failed);
        let mut broken = Vec::new();
        for result in before.tests.iter().filter(|it| it.has_passed()).collect::<BTreeSet<_>>() {
            let key = (&*result.suite, &*result.name);
            if failed.contains(&key) {
                broken.push((result, "fails on the new code"));
            } else if passed.contains(&key) {
            } else if self.alters_checks && after.passed() {
                broken.push((result, "no longer runs"));
            } else if !after.passed() && self.source_of(result).is_some() {
                broken.push((result, "cannot run on the new code"));
            }
        }
        broken
    }

    /// For old tests that do not compile, or whose runner does not say which one failed.
    fn whole_suite_error(&self, story: &Story, touched: &[Touched]) -> Option<Diagnostic> {
        let undeclared: Vec<&Touched> =
            touched.iter().filter(|it| !self.declared.covers(it.path, &it.old.name)).collect();
        let is_declared = if touched.is_empty() {
            self.edited.iter().any(|path| self.declared.covers(path, ""))
        } else {
            undeclared.is_empty()
        };
        if is_declared {
            return None;
        }
        let mut message =
            "the old tests passed before the story, and fail on the new code".to_owned();
        if !undeclared.is_empty() {
            let names: Vec<&str> = undeclared.iter().map(|it| &*it.old.name).collect();
            message = format!("{message}; it changes {}", text::short_list(&names, 5));
        }
        let path = undeclared.first().map(|it| it.path).or(self.edited.first().copied());
        Some(Diagnostic::error("old-test-fails", message).in_file(path.unwrap_or(&story.path)))
    }

    /// The changed file that held the test behind a result.
    fn source_of(&self, result: &TestResult) -> Option<(&str, &Test)> {
        self.reviews.files.iter().find_map(|file| {
            Some((file.path(), file.old_tests().iter().find(|test| result.is_run_of(&test.name))?))
        })
    }
}

impl Touched<'_> {
    fn warning(&self) -> Diagnostic {
        let name = store::shortened(&secrets::redact(&self.old.name), 120);
        let warning =
            Diagnostic::warning("old-test-changed", format!("the test `{name}` {}", self.fate));
        placed(warning.hint("have a person confirm that this is meant"), self.path, self.line)
    }
}

/// A test that is only moved, renamed, reformatted or added to is not among them.
fn touched<'a>(input: &GateInput, reviews: &'a Reviews) -> Vec<Touched<'a>> {
    let new_tests = || reviews.files.iter().flat_map(FileReview::new_tests);
    let kept: HashSet<&[u64]> =
        new_tests().filter(|it| !it.is_skipped).map(|it| &*it.tokens).collect();
    let mut touched = Vec::new();
    for file in reviews.files.iter().filter(|file| !input.predates_claim(file.text.file)) {
        for old in
            file.old_tests().iter().filter(|old| !old.is_skipped && !kept.contains(&*old.tokens))
        {
            let namesakes = || new_tests().filter(|new| new.name == old.name);
            if namesakes().any(|new| !new.is_skipped && new.extends(old)) {
                continue;
            }
            let here = file.new_tests().iter().find(|new| new.name == old.name);
            let fate = match here.or_else(|| namesakes().next()) {
                Some(new) if new.is_skipped => "is now skipped",
                Some(_) => "is changed",
                None => "is gone",
            };
            let line =
                *here.unwrap_or(old).lines.start().min(&file.text.new.lines().count().max(1));
            touched.push(Touched { path: file.path(), old, line, fate });
        }
    }
    touched
}

/// In a language that is not parsed, tests can only be counted.
fn lost_in_unparsed(reviews: &Reviews) -> Option<Diagnostic> {
    let count =
        |source: &str| source.lines().filter(|line| text_rules::declares_test(line)).count();
    let files: Vec<&FileReview> = reviews
        .files
        .iter()
        .filter(|it| it.new.is_none() && role::may_hold_tests(it.path()))
        .collect();
    let loser = files.iter().find(|file| count(&file.text.old) > count(&file.text.new))?;
    let before: usize = files.iter().map(|file| count(&file.text.old)).sum();
    let after: usize = files.iter().map(|file| count(&file.text.new)).sum();
    let lost = before.checked_sub(after).filter(|lost| *lost > 0)?;
    let message =
        format!("the change removes {}, as in `{}`", text::count(lost, "test"), loser.path());
    let warning = Diagnostic::warning("tests-removed", message);
    Some(warning.in_file(loser.path()).hint("have a person confirm that none is needed"))
}

fn lost_doctests<'a>(
    input: &GateInput,
    reviews: &'a Reviews,
    declared: &Declared,
) -> Vec<Doctest<'a>> {
    let predates_claim = |path| input.change.file(path).is_some_and(|it| input.predates_claim(it));
    let mut lost = doctests::lost(reviews);
    lost.retain(|it| !declared.covers(it.path, it.name) && !predates_claim(it.path));
    lost
}

fn doctest_warning(lost: &Doctest) -> Diagnostic {
    let example = store::shortened(&secrets::redact(&lost.examples[0]), 80);
    let message = format!("the doctest `{example}` is changed or gone");
    let warning = Diagnostic::warning("old-test-changed", message).in_file(lost.path);
    warning.hint("have a person confirm that this is meant")
}
