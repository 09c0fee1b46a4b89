//! T4: secrets on added lines. A finding names the kind and the place, never the value.

use std::collections::HashSet;

use rayon::prelude::*;

use super::report::placed;
use super::suppression;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::text;
use crate::scan::secrets;
use crate::workflow::change::texts::{self, FileText, Texts, Unread};
use crate::workflow::change::{Change, role};

pub(crate) fn in_files(texts: &Texts) -> Vec<Diagnostic> {
    let find = |text: &FileText| not_scanned(text).into_iter().chain(in_file(texts, text));
    texts.files.par_iter().flat_map_iter(find).collect()
}

fn not_scanned(text: &FileText) -> Option<Diagnostic> {
    let warning = match text.unread? {
        Unread::TooLarge => Diagnostic::warning("too-large", "the file is too large to scan"),
        Unread::NotText if role::is_named_as_text(&text.file.path) => Diagnostic::warning(
            "not-scanned",
            "the file was not scanned: it holds NUL bytes, as UTF-16 does",
        )
        .hint("save it as UTF-8"),
        Unread::NotText => return None,
    };
    Some(warning.in_file(&text.file.path))
}

pub(crate) fn in_file(texts: &Texts, text: &FileText) -> Vec<Diagnostic> {
    let found = secrets::find(&text.new);
    let mut findings = Vec::new();
    if found.is_empty() {
        return findings;
    }
    let lines: Vec<&str> = text.new.lines().collect();
    let added = texts.added_lines(text);
    let hint = format!(
        "read it from the environment, and replace it if it was ever shared; for a made-up one, add the comment `{}: WHY`",
        suppression::MARKER
    );
    let mut line = 0;
    let mut counted = 0;
    for secret in found {
        line += text.new[counted..secret.span.start].matches('\n').count();
        counted = secret.span.start;
        if added[line..].iter().take(text.new[secret.span].lines().count()).any(|added| *added) {
            let error =
                Diagnostic::error("secret", format!("a secret ({})", secret.kind)).hint(&hint);
            let error = placed(error, &text.file.path, line + 1);
            findings.push(suppression::excuse(error, suppression::reason_at(&lines, line)));
        }
    }
    findings
}

/// The secrets that one of the change's commits added and a later edit removed. A push publishes
/// them all the same.
pub(crate) fn in_history(change: &Change, texts: &Texts) -> Result<Vec<Diagnostic>> {
    let mut findings = Vec::new();
    let (Some(repo), Some(base)) = (&change.repo, &change.base) else { return Ok(findings) };
    if repo.head == change.base {
        return Ok(findings);
    }
    let excluded: Vec<&str> =
        [base].into_iter().chain(&change.pulled).map(String::as_str).collect();
    let mut revisions = repo.revisions(&excluded)?;
    revisions.retain(|it| change.content.0.get(&it.path).is_none_or(|now| now.id != it.new));
    let ids: Vec<&str> = revisions.iter().map(|revision| &*revision.new).collect();
    let with_secrets =
        |bytes: Vec<u8>| texts::decode(&bytes).ok().filter(|it| !secrets::find(it).is_empty());
    let contents = repo.objects(&ids, with_secrets)?;
    let mut reported = HashSet::new();
    for (index, revision) in revisions.iter().enumerate() {
        let Some(Some(content)) = contents.get(&index) else { continue };
        let before = repo.objects(&[&revision.old], |bytes| texts::decode(&bytes))?.remove(&0);
        let before = before.and_then(std::result::Result::ok).unwrap_or_default();
        let lines: Vec<&str> = content.lines().collect();
        for secret in secrets::find(content) {
            let value = &content[secret.span.clone()];
            let is_elsewhere =
                texts.files.iter().any(|it| it.new.contains(value) || it.old.contains(value));
            if before.contains(value) || is_elsewhere || !reported.insert(value) {
                continue;
            }
            let (line, _) = text::position(content, secret.span.start);
            let commit = &revision.commit[..revision.commit.len().min(10)];
            let message = format!(
                "a secret ({}) is in the commit {commit}, though it was removed later",
                secret.kind
            );
            let error = Diagnostic::error("secret-in-history", message).hint(
                "rewrite the branch's commits without it, and replace it if they were ever pushed",
            );
            let error = placed(error, &revision.path, line);
            findings.push(suppression::excuse(error, suppression::reason_at(&lines, line - 1)));
        }
    }
    Ok(findings)
}
