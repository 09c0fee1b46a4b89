//! A run as Markdown, fit for a pull request. Whatever failed is in its first line.

use std::fmt::Write as _;

use super::log::{RunState, StoryState, StoryStatus};
use super::spend::Spend;
use crate::base::text;

pub(crate) fn markdown(run: &RunState) -> String {
    let mut report = format!("{}\n", inline(&headline(run)));
    let requirements = run.requirements.iter().map(|requirement| {
        let stories: Vec<&StoryState> =
            run.stories.iter().filter(|story| story.covers.contains(&requirement.id)).collect();
        let ids: Vec<&str> = stories.iter().map(|story| story.id.as_str()).collect();
        let ids = if ids.is_empty() { "none".to_owned() } else { ids.join(", ") };
        vec![format!("{}: {}", requirement.id, requirement.text), ids, evidence(&stories)]
    });
    if !run.stories.is_empty() {
        table(&mut report, "Requirements", &["Requirement", "Stories", "Evidence"], requirements);
        let stories = run.stories.iter().map(|story| {
            let commit = story.outcome.commit.as_deref().and_then(|id| id.get(..10));
            vec![
                format!("{}: {}", story.id, story.title),
                story.status().to_string(),
                commit.unwrap_or_default().to_owned(),
                story.attempts.to_string(),
                story.spend().shown_tokens(),
                story.spend().shown_cost(),
            ]
        });
        table(
            &mut report,
            "Stories",
            &["Story", "Status", "Commit", "Attempts", "Tokens", "Cost"],
            stories,
        );
    }
    list(&mut report, "Not landed", run.stories.iter().filter_map(unfinished));
    let findings = run.stories.iter().flat_map(|story| {
        story.outcome.findings.iter().map(|finding| format!("{}: {finding}", story.id))
    });
    list(&mut report, "Findings", findings.chain(run.notes.iter().cloned()));
    let _ = writeln!(report, "\n## Cost\n\n{}", inline(&cost(run)));
    report
}

/// The outcome in one line, with the worst first.
pub(crate) fn headline(run: &RunState) -> String {
    let mut parts = Vec::new();
    for (status, verb) in [(StoryStatus::Failed, "failed"), (StoryStatus::Blocked, "blocked")] {
        let stories = run.stories.iter().filter(|story| story.status() == status);
        let ids: Vec<&str> = stories.map(|story| story.id.as_str()).collect();
        if !ids.is_empty() {
            parts.push(format!("{} {verb}.", ids.join(", ")));
        }
    }
    if let Some(stop) = &run.stop {
        parts.push(format!("The run stopped: {}.", stop.to_string().trim_end_matches('.')));
    } else if !run.has_ended {
        parts.push("Still running.".to_owned());
    }
    let total = run.stories.len();
    let stories = if total == 1 { "story" } else { "stories" };
    parts.push(match &run.branch {
        Some(branch) if total > 0 => {
            format!("{}: {} of {total} {stories} landed on `{branch}`.", run.title, run.landed())
        }
        Some(_) => format!("{}: no stories yet.", run.title),
        None => format!("Drafting a PRD for: {}", run.title),
    });
    parts.join(" ")
}

/// Such as `45s`, `3m 5s` or `2h 10m`.
pub(crate) fn duration(time: jiff::SignedDuration) -> String {
    match time.as_secs().max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {}m", seconds / 3600, seconds % 3600 / 60),
    }
}

fn evidence(stories: &[&StoryState]) -> String {
    let of_story = |story: &&StoryState| match story.status() {
        StoryStatus::Done => story.outcome.evidence.join("; "),
        _ => format!("none: {} has not landed", story.id),
    };
    if stories.is_empty() {
        return "none: no story covers it".to_owned();
    }
    stories.iter().map(of_story).collect::<Vec<_>>().join(". ")
}

fn unfinished(story: &StoryState) -> Option<String> {
    let outcome = &story.outcome;
    if outcome.status == StoryStatus::Done
        || (outcome.reason.is_none() && outcome.work_tree.is_none())
    {
        return None;
    }
    let reason = outcome.reason.as_deref().unwrap_or("it was interrupted").trim_end_matches('.');
    let mut line = format!("{}: {reason}.", story.id);
    if let Some(tree) = &outcome.work_tree {
        let _ = write!(line, " Its work tree is `{}`.", tree.display());
    }
    if let Some(branch) = &outcome.work_branch {
        let _ = write!(line, " Its attempts are on `{branch}`.");
    }
    Some(line)
}

fn cost(run: &RunState) -> String {
    let time = duration(run.updated.duration_since(run.started));
    let mut line = format!("This run took {time} with {}: {}.", run.hosts.join(", "), run.spend());
    let earlier: Spend = run.stories.iter().map(|story| story.earlier_spend).sum();
    if earlier != Spend::default() {
        let _ = write!(line, " Earlier runs, on the same stories: {earlier}.");
    }
    line
}

fn table(
    report: &mut String,
    title: &str,
    header: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
) {
    let rule = "---|".repeat(header.len());
    let _ = writeln!(report, "\n## {title}\n\n| {} |\n|{rule}", header.join(" | "));
    for row in rows {
        let cells: Vec<String> = row.iter().map(|cell| inline(cell).replace('|', r"\|")).collect();
        let _ = writeln!(report, "| {} |", cells.join(" | "));
    }
}

fn list(report: &mut String, title: &str, items: impl Iterator<Item = String>) {
    let lines: Vec<String> = items.map(|item| format!("- {}", inline(&item))).collect();
    if !lines.is_empty() {
        let _ = writeln!(report, "\n## {title}\n\n{}", lines.join("\n"));
    }
}

/// One line in which code spans are the only markup. A model's text must not put an image, a link
/// or HTML into a pull request.
fn inline(content: &str) -> String {
    let line = text::printable(&text::one_line(content)).into_owned();
    let has_plain_spans = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    let mut is_code = false;
    let mut escaped = String::new();
    for character in line.chars() {
        if character == '`' && has_plain_spans {
            is_code = !is_code;
        } else if !is_code && matches!(character, '\\' | '`' | '<' | '[' | '*') {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::inline;

    #[test]
    fn only_code_spans_stay_markup() {
        assert_eq!(inline("![a](b) <img>\n`x[0] < y`"), r"!\[a](b) \<img> `x[0] < y`");
        assert_eq!(inline("a ` <b>"), r"a \` \<b>");
        assert_eq!(inline(r"\`<b>`"), r"\\`<b>`");
    }
}
