//! A skill's references to its own files.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use memchr::memmem;
use unicode_normalization::UnicodeNormalization;

use crate::base::rel_path::{resolve_dots, split};
use crate::base::text::closest;
use crate::lint::finding::Finding;
use crate::lint::input::Page;
use crate::lint::rule::rules;
use crate::lint::subject::{Link, Subject};
use crate::model::document::Edit;

rules! {
    MISSING_FILE = "missing-file", Warning, [
        "The model is sent to a file that the skill does not have, or that git ignores. Links count, and \
         in `SKILL.md` so do paths in backticks that start in the skill's own folders.",
        "See [the checklist](references/checklist.md).",
        "Add the file, or correct the path.",
    ];
    LEAVES_SKILL = "link-leaves-skill", Warning, [
        "The link leaves the skill, and leads to no file of the pack or the project. One that does is \
         mended by the install.",
        "See [the style guide](../../docs/style.md).",
        "Correct the path, or copy the file into the skill.",
    ];
    WRONG_CASE = "wrong-case", Warning + Fixable, [
        "A path in the wrong letter case works on macOS and Windows, and fails on Linux.",
        "See [forms](Forms.md).    (the file is forms.md)",
        "Spell the path as the file is spelled.",
    ];
}

/// The folders that the specification suggests. The first is never the project's own.
const USUAL_FOLDERS: [&str; 3] = ["references/", "scripts/", "assets/"];

/// Every file and folder of a skill.
struct Paths<'a> {
    exact: HashSet<&'a str>,
    by_folded: HashMap<String, &'a str>,
}

pub(crate) fn check(subject: &Subject, pages: &[Page], findings: &mut Vec<Finding>) {
    if !subject.is_folder() {
        return;
    }
    for (index, file) in subject.files.iter().enumerate().skip(1) {
        if file.link == Some(Link::OutOfProject) {
            findings.push(
                LEAVES_SKILL.at(0..0, "the file is a link out of the project").in_file(index),
            );
        }
    }
    let paths = std::cell::LazyCell::new(|| Paths::new(subject));
    for page in pages.iter().filter(|page| page.is_markdown && may_refer(page)) {
        let folder = split(&subject.files[page.file].name).0;
        let mut found = Vec::new();
        for (span, url) in &page.markdown().links {
            found.extend(
                local_path(url).and_then(|path| paths.judge(folder, &path, span, page.text)),
            );
        }
        let inline_code: &[_] = if page.file == 0 { &page.markdown().inline_code } else { &[] };
        for span in inline_code {
            let span = span.start + 1..span.end - 1;
            let code = &page.text[span.clone()];
            if paths.is_own_file(code) && !page.text[span.end + 1..].starts_with("](") {
                found.extend(paths.judge("", code, &span, page.text));
            }
        }
        findings.extend(found.into_iter().map(|finding| finding.in_file(page.file)));
    }
}

/// Most pages link only to the web, and need no parsing.
fn may_refer(page: &Page) -> bool {
    let bytes = page.text.as_bytes();
    let is_local = |at: usize| !bytes[at..].starts_with(b"http") && !bytes[at..].starts_with(b"#");
    let starts_path = |at: usize| {
        let rest = page.text[at + 1..].trim_start_matches("./");
        USUAL_FOLDERS.iter().any(|folder| rest.starts_with(folder))
    };
    let defines = |at: usize| {
        let line = &bytes[memchr::memrchr(b'\n', &bytes[at.saturating_sub(200)..at])
            .map_or(0, |end| at.saturating_sub(200) + end + 1)..at];
        line.trim_ascii_start().starts_with(b"[")
    };
    memmem::find_iter(bytes, "](").any(|at| is_local(at + 2))
        || memmem::find_iter(bytes, "]:").any(defines)
        || (page.file == 0 && memchr::memchr_iter(b'`', bytes).any(starts_path))
}

/// The path in a link, unless it leads to the web or is a blank for the model to fill in.
fn local_path(url: &str) -> Option<String> {
    let path = url.split(['#', '?']).next()?;
    let has_scheme = path.split('/').next()?.contains(':');
    let is_blank = path.contains(['{', '<', '$', '*', '['])
        || path.contains("...")
        || !path.contains(['.', '/']);
    if has_scheme || is_blank || path.starts_with("//") || path.starts_with("www.") {
        return None;
    }
    Some(percent_encoding::percent_decode_str(path).decode_utf8().ok()?.into_owned())
}

/// `None` if the path leaves the skill.
fn resolve(folder: &str, path: &str) -> Option<String> {
    if path.starts_with('~') { None } else { resolve_dots(folder, path) }
}

/// macOS may store an accent apart from its letter.
fn folded(path: &str) -> String {
    path.nfc().flat_map(char::to_lowercase).collect()
}

impl<'a> Paths<'a> {
    fn new(subject: &'a Subject) -> Self {
        let with_folders =
            |name: &'a str| name.match_indices('/').map(|(end, _)| &name[..end]).chain([name, ""]);
        let all = || subject.files.iter().flat_map(|file| with_folders(&file.name));
        Self { exact: all().collect(), by_folded: all().map(|path| (folded(path), path)).collect() }
    }

    fn is_own_file(&self, code: &str) -> bool {
        let path = code.trim_start_matches("./");
        let is_own = |folder: &&str| {
            *folder == USUAL_FOLDERS[0] || self.exact.contains(folder.trim_end_matches('/'))
        };
        USUAL_FOLDERS.iter().filter(|folder| path.starts_with(**folder)).any(is_own)
            && split(path).1.contains('.')
            && !path.contains("...")
            && path.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c))
    }

    fn judge(&self, folder: &str, path: &str, span: &Range<usize>, text: &str) -> Option<Finding> {
        // The specification has paths start at the skill's folder, and Markdown at the file's.
        let targets: Vec<String> =
            [folder, ""].iter().filter_map(|from| resolve(from, path)).collect();
        let Some(target) = targets.first() else {
            let finding = LEAVES_SKILL
                .at(span.clone(), format!("`{path}` is outside the skill, and leads nowhere"));
            let from_skill =
                if folder.is_empty() { path.to_owned() } else { format!("{folder}/{path}") };
            return Some(Finding { unless_present: Some(from_skill), ..finding });
        };
        if targets.iter().any(|target| self.exact.contains(target.as_str())) {
            return None;
        }
        let Some(real) = targets.iter().find_map(|target| self.by_folded.get(&folded(target)))
        else {
            let few =
                (self.exact.len() < 200).then_some(&self.exact).into_iter().flatten().copied();
            let meant = closest(target, few.filter(|path| path.len().abs_diff(target.len()) < 3));
            let meant = meant.filter(|meant| strsim::damerau_levenshtein(meant, target) <= 2);
            let finding = MISSING_FILE.at(span.clone(), format!("the skill has no `{target}`"));
            return Some(Finding {
                hint: meant.map(|it| format!("did you mean `{it}`?")),
                ..finding
            });
        };
        if targets.iter().any(|target| target.nfc().eq(real.nfc())) {
            return None;
        }
        // The typed path ends as the real one does, after any `../`.
        let typed = path.trim_start_matches("./").trim_start_matches("../").trim_end_matches('/');
        let right = real
            .get(real.len().saturating_sub(typed.len())..)
            .filter(|it| folded(it) == folded(typed));
        let start = text[span.clone()]
            .starts_with(path)
            .then(|| span.start + path.rfind(typed).unwrap_or(0));
        let edit = right.zip(start).map(|(right, start)| Edit {
            span: start..start + typed.len(),
            text: right.to_owned(),
        });
        let finding = WRONG_CASE.at(span.clone(), format!("`{path}` is spelled `{real}` on disk"));
        Some(finding.fixed_by(edit))
    }
}
