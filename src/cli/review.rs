//! `diff --upstream --stat` in words.

use super::paths::short_commit;
use super::ui::{Ui, table};
use crate::base::text::count;
use crate::model::cost::Cost;
use crate::ops::review::{ItemNews, MAX_SUBJECTS, Review, SourceNews};

pub(crate) fn print(ui: Ui, review: &Review) {
    for source in &review.sources {
        ui.out(heading(source));
        let shown = if ui.verbose { usize::MAX } else { MAX_SUBJECTS };
        for subject in source.subjects.iter().take(shown) {
            ui.out(format!("  * {subject}"));
        }
        if source.subjects.len() > shown {
            ui.out(format!("  and {} more", source.subjects.len() - shown));
        }
        if source.other_commits > 0 {
            ui.out(format!("  and {} to other files", count(source.other_commits, "commit")));
        }
        let items = || review.items.iter().filter(|item| item.source == source.source);
        ui.raw(&table(&items().map(row).collect::<Vec<_>>()));
        for item in items() {
            for risk in &item.risks {
                ui.out(format!("  new risk in {}: {risk}", item.id));
            }
        }
    }
}

fn heading(news: &SourceNews) -> String {
    let version = |commit: Option<&String>, reference: Option<&String>| {
        let commit = short_commit(commit?);
        Some(reference.map_or_else(|| commit.to_owned(), |name| format!("{name} ({commit})")))
    };
    let old = version(news.old.as_ref(), news.old_ref.as_ref());
    match (old, version(news.new.as_ref(), news.new_ref.as_ref())) {
        (Some(old), Some(new)) => format!("{}: {old} -> {new}", news.source),
        (None, Some(new)) => format!("{}: {new}", news.source),
        (_, None) => format!("{}:", news.source),
    }
}

fn row(item: &ItemNews) -> Vec<String> {
    let change = match (item.old_tokens, item.new_tokens) {
        (None, Some(_)) => "added",
        (Some(_), None) => "removed",
        _ => "changed",
    };
    let [old, new]: [Cost; 2] = [item.old_tokens, item.new_tokens].map(Option::unwrap_or_default);
    vec![
        format!("  {change}"),
        format!("{} {}", item.id.kind, item.id.name),
        format!("+{} -{} lines", item.lines_added, item.lines_removed),
        format!(
            "tokens {} -> {} always, {} -> {} loaded",
            old.always, new.always, old.loaded, new.loaded
        ),
    ]
}
