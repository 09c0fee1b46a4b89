//! What makes a PRD unfit to build from.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::document::{self, CRITERIA, Clause, OUT_OF_SCOPE, PROBLEM, Prd, REQUIREMENTS};
use crate::base::diagnostic::Diagnostic;
use crate::base::graph;
use crate::base::text;

/// The most diagnostics for one file. Finding each one's line takes a pass over the text.
const MAX_PER_FILE: usize = 200;

/// A diagnostic whose span is set, and whose line is not yet.
fn fault(rule: &'static str, span: Range<usize>, message: String, hint: &str) -> Diagnostic {
    Diagnostic { span, ..Diagnostic::error(rule, message).hint(hint) }
}

/// Adds to each PRD what is wrong with it, alone and among the others.
pub(crate) fn check_all(prds: &mut [Prd]) {
    let mut found: Vec<Vec<Diagnostic>> = prds.iter().map(check).collect();
    let mut by_id = HashMap::new();
    for (at, prd) in prds.iter().enumerate() {
        let first = *by_id.entry(prd.id.as_str()).or_insert(at);
        if first != at {
            let message = format!("`{}` also has the id `{}`", prds[first].path, prd.id);
            found[at].push(fault("duplicate-id", 0..0, message, "rename one of the files"));
        }
    }
    let mut edges = vec![Vec::new(); prds.len()];
    for (at, prd) in prds.iter().enumerate() {
        for name in &prd.depends_on {
            if let Some(needed) = by_id.get(document::id_of(name)) {
                edges[at].push(*needed);
            } else {
                let message = format!("there is no PRD `{name}`");
                let span = prd.depends_on_span.clone();
                found[at].push(fault(
                    "dangling-id",
                    span,
                    message,
                    "`skillfoundry prd list` shows the ids",
                ));
            }
        }
    }
    for cycle in graph::cycles(&edges) {
        let path = graph::describe(&cycle, |at| &prds[at].id);
        for &at in &cycle {
            let message = format!("PRDs depend on each other: {path}");
            let span = prds[at].depends_on_span.clone();
            found[at].push(fault(
                "dependency-cycle",
                span,
                message,
                "drop one of the dependencies",
            ));
        }
    }
    prds.iter_mut().zip(found).for_each(|(prd, found)| prd.add_diagnostics(found));
}

impl Prd {
    /// Takes diagnostics that have a span, and gives them their file and line.
    pub(crate) fn add_diagnostics(&mut self, mut found: Vec<Diagnostic>) {
        found.sort_by_key(|diagnostic| (diagnostic.severity, diagnostic.span.start));
        found.truncate(MAX_PER_FILE);
        let place = |found: Diagnostic| found.clone().at(&self.text, found.span);
        self.diagnostics.extend(found.into_iter().map(place));
        self.diagnostics.iter_mut().for_each(|diagnostic| diagnostic.path.clone_from(&self.path));
        self.diagnostics.sort_by_key(|diagnostic| (diagnostic.line, diagnostic.column));
    }
}

fn check(prd: &Prd) -> Vec<Diagnostic> {
    // A file that could not be read has its one error already.
    if prd.text.is_empty() && !prd.diagnostics.is_empty() {
        return Vec::new();
    }
    let mut found = sections(prd);
    if let Some(at) = text::conflict_markers(&prd.text) {
        let message = "it holds git's conflict markers".to_owned();
        found.push(fault("conflict-markers", at..at + 7, message, "resolve the conflict"));
    }
    found.extend(PLACEHOLDER.find_iter(&prd.outline.prose).map(|left| {
        let message = format!("the placeholder `{}` is left", left.as_str());
        fault(
            "placeholder",
            left.range(),
            message,
            "write what belongs here; a literal goes in backticks",
        )
    }));
    for criterion in &prd.criteria {
        let is_for_a_person = criterion.text.to_lowercase().contains("(checked by a person)");
        if !is_for_a_person
            && !PLACEHOLDER.is_match(&criterion.text)
            && let Some(why) = vagueness(&criterion.text)
        {
            let message = format!("this criterion is too vague to test: {why}");
            found.push(fault("vague-criterion", criterion.span.clone(), message, BE_CONCRETE));
        }
    }
    found.extend(ids(prd));
    found.extend(untested_requirements(prd));
    found
}

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"\b(?:TODO|TBD|TBC|FIXME|XXX)\b|\?\?\?|(?i:\blorem ipsum\b|\bto be (?:determined|decided)\b)";
    let blanks =
        r"\{\{[ -z]*\}\}|(?i:[<\[](?:describe|insert|fill in|your|placeholder)\b[ -;=?-Z]*[>\]])";
    Regex::new(&format!("(?-u){words}|{blanks}")).expect("our pattern is valid")
});

fn sections(prd: &Prd) -> Vec<Diagnostic> {
    let check = |(titles, clauses): (&[&str], Option<&[Clause]>)| {
        let title = titles[0][..1].to_uppercase() + &titles[0][1..];
        let Some(section) = prd.outline.named(titles).next() else {
            let message = format!("there is no `{title}` section");
            return Some(fault("missing-section", 0..0, message, &format!("add `## {title}`")));
        };
        let (is_empty, hint) = match clauses {
            Some(clauses) => {
                (clauses.is_empty(), "list each as `- ID: text`, with ids like `FR-1` and `AC-1`")
            }
            None => (!prd.section(titles).contains(char::is_alphanumeric), "write it"),
        };
        let message = format!("the `{title}` section is empty");
        is_empty.then(|| fault("empty-section", section.heading.clone(), message, hint))
    };
    let requirements = Some(&prd.requirements[..]);
    let criteria = Some(&prd.criteria[..]);
    [(PROBLEM, None), (REQUIREMENTS, requirements), (CRITERIA, criteria), (OUT_OF_SCOPE, None)]
        .into_iter()
        .filter_map(check)
        .collect()
}

fn ids(prd: &Prd) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let mut defined = HashSet::new();
    for requirement in &prd.requirements {
        let span = requirement.span.clone();
        if requirement.id.is_none() {
            let message = "this requirement has no id for a story to cover".to_owned();
            found.push(fault("missing-id", span, message, "start it with one, as in `- FR-1: …`"));
        } else if !requirement.text.contains(char::is_alphanumeric) {
            found.push(fault(
                "empty-section",
                span,
                "this requirement is empty".into(),
                "write it",
            ));
        }
    }
    let requirements: HashSet<&str> = prd.requirement_ids().collect();
    // A criterion that starts with a requirement's id refers to it.
    let is_own =
        |clause: &&Clause| clause.id.as_deref().is_none_or(|id| !requirements.contains(id));
    for clause in prd.requirements.iter().chain(prd.criteria.iter().filter(is_own)) {
        if let Some(id) = clause.id.as_deref().filter(|id| !defined.insert(*id)) {
            let message = format!("the id `{id}` is used twice");
            found.push(fault(
                "duplicate-id",
                clause.span.clone(),
                message,
                "give this one the next number",
            ));
        }
    }
    let prefix = |id: &str| id.split('-').next().unwrap_or_default().to_owned();
    let usual = ["FR", "NFR", "AC"].map(String::from);
    let prefixes: HashSet<String> = defined.iter().map(|id| prefix(id)).chain(usual).collect();
    for (at, id) in document::ids_in(&prd.outline.prose) {
        // `other-prd/FR-1` belongs to another PRD.
        let before = prd.text[..at].strip_suffix(['/', '#']);
        let is_elsewhere = before.is_some_and(|before| before.ends_with(char::is_lowercase));
        if !defined.contains(id) && prefixes.contains(&prefix(id)) && !is_elsewhere {
            let message = format!("`{id}` is not defined in this PRD");
            found.push(fault(
                "dangling-id",
                at..at + id.len(),
                message,
                "define it, or correct the id",
            ));
        }
    }
    found
}

fn untested_requirements(prd: &Prd) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    if prd.criteria.is_empty() {
        return found;
    }
    let cited =
        |clause: &'_ Clause| document::ids_in(&prd.text[clause.span.clone()]).map(|(_, id)| id);
    let tested: HashSet<&str> = prd.criteria.iter().flat_map(cited).collect();
    for requirement in &prd.requirements {
        if let Some(id) = requirement.id.as_deref().filter(|id| !tested.contains(id)) {
            let warning =
                Diagnostic::warning("untested-requirement", format!("no criterion names `{id}`"))
                    .hint(format!("add one, as in `- AC-1 ({id}): …`"));
            found.push(Diagnostic { span: requirement.span.clone(), ..warning });
        }
    }
    found
}

pub(crate) const BE_CONCRETE: &str = "say what is observed, with a number or a literal in backticks where it is a measure or a value";

/// Why a criterion cannot be tested, if it cannot.
pub(crate) fn vagueness(criterion: &str) -> Option<String> {
    static VAGUE: LazyLock<Regex> = LazyLock::new(|| {
        let words = "fast|quickly|performant|efficient(?:ly)?|scalable|robust|reliabl[ey]|intuitive(?:ly)?|\
            user.friendly|easy|easily|seamless(?:ly)?|properly|correctly|gracefully|appropriate(?:ly)?|\
            reasonabl[ey]|adequate(?:ly)?|acceptabl[ey]|nice(?:ly)?|good|smooth(?:ly)?|responsive|\
            as expected|as needed|as intended|works well|(?:should|must|it|everything) works?$|\
            (?:is|be|are) (?:quick|secure|simple)|and so on|etc";
        Regex::new(&format!(r"(?i-u)\b(?:{})\b", words.replace('.', "[ -]")))
            .expect("our pattern is valid")
    });
    let mut plain = criterion.to_owned();
    document::ids_in(criterion)
        .for_each(|(at, id)| plain.replace_range(at..at + id.len(), &" ".repeat(id.len())));
    let plain = plain.trim_matches(|c: char| c.is_whitespace() || "().,:!".contains(c));
    if plain.contains(|c: char| c.is_numeric() || "`\"“".contains(c)) {
        return None;
    }
    let words = plain.split_whitespace().filter(|word| word.contains(char::is_alphanumeric));
    // Some scripts put no spaces between words.
    let is_short = words.count() < 2 && plain.chars().filter(|c| !c.is_ascii()).count() < 4;
    match VAGUE.find(plain) {
        Some(word) => Some(format!("`{}` has no measure", word.as_str())),
        None => is_short.then(|| "it names no behaviour".to_owned()),
    }
}
