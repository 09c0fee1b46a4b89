//! Whether a model will pick an item, and follow it well. All of this is taste, so none is an error.

use memchr::memmem;

use crate::base::text::{count, lines_with_offsets};
use crate::lint::finding::Finding;
use crate::lint::input::Input;
use crate::lint::rule::rules;
use crate::model::platform::Format;

rules! {
    SHORT_DESCRIPTION = "description-too-short", Warning, [
        "Under 50 characters, a description cannot say both what the item does and when to use it.",
        "description: Deploys things",
        "Say what it does and when to use it.",
    ];
    REPEATS_NAME = "description-repeats-name", Warning, [
        "The model sees the name already.",
        "name: deploy-service\ndescription: Deploy service skill",
        "Say what it does and when to use it.",
    ];
    NO_TRIGGER = "description-without-trigger", Warning, [
        "The model loads a skill when the task matches its description. Only English ones are checked, \
         and none of a skill that only the user starts.",
        "description: A comprehensive collection of deployment patterns and practices",
        "Add a sentence that starts with \"Use when\".",
    ];
    LATE_TRIGGER = "late-trigger", Warning, [
        "Some hosts show the model only the start of a description.",
        "description: (400 characters on what it does) Use when a release is due.",
        "Say first when to use the skill.",
    ];
    SHORT_BODY = "body-too-short", Warning, [
        "A body of fewer than 3 lines of text adds little to the description.",
        "---\nname: deploy\ndescription: Use when a release is due\n---\nTODO",
        "Write the steps to follow.",
    ];
    LONG_BODY = "body-too-long", Warning, [
        "The whole body enters the context at once. Past 500 lines it crowds out the task.",
        "(a body of 501 lines)",
        "Move details into reference files that the model reads when it needs them.",
    ];
    SHOUTING = "shouting", Warning, [
        "Models follow plain instructions, and apply shouted ones too widely. Three in one body are reported.",
        "You MUST run the tests. NEVER skip them. ALWAYS wait.",
        "Write it calmly, and give the reason.",
    ];
}

const SHORTEST_DESCRIPTION: usize = 50;
const FEWEST_LINES: usize = 3;
const MAX_LINES: usize = 500;
const MAX_SHOUTS: usize = 2;

pub(crate) fn check(input: &Input, findings: &mut Vec<Finding>) {
    if let Some(description) = input.header.string("description") {
        describes(description, input, findings);
    }
    let body = input.header.body;
    let start = input.header.body_start;
    // In TOML, a line ending may be an escape.
    let is_toml = input.subject.host_agent().is_some_and(|place| place.format == Format::Toml);
    let escaped = if is_toml { body.matches("\\n").count() } else { 0 };
    let lines =
        escaped + body.lines().filter(|line| !line.trim().is_empty()).take(FEWEST_LINES).count();
    if lines < FEWEST_LINES {
        let first = start + body.len() - body.trim_start().len();
        let span = if lines == 0 {
            input.header.key_span("")
        } else {
            first..start + body.trim_end().len()
        };
        findings
            .push(SHORT_BODY.at(span, format!("the body has {} of text", count(lines, "line"))));
    }
    let lead = body.len() - body.trim_start().len();
    let lines = memchr::memchr_iter(b'\n', body.trim().as_bytes()).count() + 1;
    if lines > MAX_LINES {
        let at =
            start + lead + lines_with_offsets(body.trim()).nth(MAX_LINES).map_or(0, |(at, _)| at);
        findings.push(
            LONG_BODY.at(at..at, format!("the body has {lines} lines, more than {MAX_LINES}")),
        );
    }
    findings.extend(shouting(input));
}

fn describes(description: &str, input: &Input, findings: &mut Vec<Finding>) {
    let span = input.header.value_span("description");
    let length = description.chars().count();
    if length < SHORTEST_DESCRIPTION {
        let message = format!("the description has only {}", count(length, "character"));
        findings.push(SHORT_DESCRIPTION.at(span.clone(), message));
    }
    let name = input.header.string("name").unwrap_or(&input.subject.stem).to_lowercase();
    let lower = description.to_lowercase();
    let is_filler =
        |word: &str| matches!(word, "a" | "an" | "the" | "this" | "is" | "for" | "skill" | "agent");
    if words(&lower).all(|word| is_filler(word) || words(&name).any(|part| part == word)) {
        return findings.push(REPEATS_NAME.at(span, "the description only repeats the name"));
    }
    let says_it_elsewhere =
        ["when_to_use", "when-to-use"].iter().any(|key| input.header.string(key).is_some());
    if !input.is_skill() || input.header.is_true("disable-model-invocation") || says_it_elsewhere {
        return;
    }
    let Some(at) = trigger(&lower) else {
        let is_english = words(&lower).any(|word| {
            matches!(word, "the" | "and" | "of" | "to" | "with" | "for" | "from" | "into" | "that")
        });
        let is_latin = lower.chars().filter(char::is_ascii).count() * 10 >= length * 9;
        let finding = NO_TRIGGER.at(span, "the description never says when to use the skill");
        if is_english && is_latin && length >= SHORTEST_DESCRIPTION {
            findings.push(finding);
        }
        return;
    };
    let limits = input
        .readers
        .iter()
        .filter_map(|host| Some((host.skills.as_ref()?.listed_description?, &host.name)));
    if let Some((most, host)) = limits.filter(|(most, _)| (1..=at).contains(most)).min() {
        let message = format!(
            "{host} cuts the description after {most} characters, before it says when to use the skill"
        );
        findings.push(LATE_TRIGGER.at(span, message));
    }
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The offset at which a lower-case description starts to say when it applies.
fn trigger(description: &str) -> Option<usize> {
    const STARTS: [&str; 13] = [
        "when",
        "whenever",
        "if",
        "before",
        "after",
        "during",
        "while",
        "proactively",
        "trigger",
        "triggers",
        "triggered",
        "invoke",
        "activates",
    ];
    const AFTER_USE: [&str; 9] = ["for", "to", "this", "it", "on", "with", "in", "at", "only"];
    let mut previous = "";
    let word = words(description).find(|word| {
        let follows_use =
            matches!(std::mem::replace(&mut previous, word), "use" | "used" | "useful");
        STARTS.contains(word) || (follows_use && AFTER_USE.contains(word))
    })?;
    Some(word.as_ptr().addr() - description.as_ptr().addr())
}

fn shouting(input: &Input) -> Option<Finding> {
    const SHOUTS: [&str; 8] =
        ["MUST", "NEVER", "ALWAYS", "DO NOT", "DON'T", "MANDATORY", "IMPORTANT", "CRITICAL:"];
    let body = input.header.body;
    let start = input.header.body_start;
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut shouts: Vec<_> = (SHOUTS.iter())
        .flat_map(|word| memmem::find_iter(body.as_bytes(), word).map(|at| at..at + word.len()))
        .filter(|span| {
            !body[..span.start].ends_with(is_in_word) && !body[span.end..].starts_with(is_in_word)
        })
        .map(|span| start + span.start..start + span.end)
        .collect();
    if shouts.len() > MAX_SHOUTS {
        shouts.retain(|span| !input.page.markdown().is_code(span.start));
    }
    if shouts.len() <= MAX_SHOUTS {
        return None;
    }
    let first = shouts.iter().min_by_key(|span| span.start)?;
    Some(SHOUTING.at(first.clone(), format!("the body shouts {} times", shouts.len())))
}
