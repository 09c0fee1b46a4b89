//! What the names of the folders above an item say about it.

/// What lies in these is about items, and is not offered beside the real ones.
#[rustfmt::skip]
const SET_ASIDE: &[&str] = &[
    "archive", "archived", "benchmarks", "demo", "demos", "deprecated", "doc", "docs", "e2e", "eval",
    "evals", "example", "examples", "i18n", "l10n", "locale", "locales", "sample", "samples",
    "scaffold", "scaffolds", "spec", "template", "templates", "test", "tests", "translation",
    "translations",
];

/// These mean the same even inside `skills/`, where `docs` or `test` is a category.
#[rustfmt::skip]
const NEVER_A_CATEGORY: &[&str] = &[
    "example-plugin", "example-skill", "fixture", "fixtures", "plugin-template", "sample-skill",
    "skill-template", "template", "template-plugin", "template-skill", "test-fixtures", "testdata",
];

/// Markdown in these may have a name and a description, but is no agent.
#[rustfmt::skip]
const NOT_AGENTS: &[&str] = &[
    "adr", "commands", "content", "decisions", "design", "designs", "hooks", "instructions",
    "issue_template", "memory", "notes", "output-styles", "plans", "prompts", "proposals",
    "reference", "references", "rfcs", "rules", "skills", "specs", "workflows",
];

/// The languages that packs are often translated into, and the regions that qualify them.
#[rustfmt::skip]
const LANGUAGES: &[&str] = &[
    "ar", "cn", "de", "es", "fr", "ja", "jp", "ko", "kr", "nl", "pl", "pt", "ru", "th", "tr", "tw",
    "uk", "vi", "zh",
];
const REGIONS: &[&str] = &["br", "en", "hans", "hant", "hk", "us", "vn"];

/// Words that tell one host's build of a pack from another's. Ours is closest to the first two.
#[rustfmt::skip]
const HOSTS: &[&str] = &[
    "claude", "agents", "amp", "antigravity", "cline", "codex", "copilot", "cursor", "droid",
    "factory", "gemini", "github", "grok", "kilo", "kiro", "openclaw", "opencode", "qwen", "roo",
    "trae", "windsurf",
];

/// Whether a folder of this name conventionally holds items.
pub(crate) fn is_item_folder(name: &str) -> bool {
    matches!(name, "skills" | "agents" | "commands")
}

fn is_among(names: &[&str], folder: &str) -> bool {
    let folder = folder.trim_matches('_');
    names.iter().any(|name| name.eq_ignore_ascii_case(folder))
}

/// Whether a folder holds tests, fixtures, examples, templates, documentation or translations.
pub(crate) fn is_set_aside(folder: &str) -> bool {
    let mut is_category = false;
    let mut parent = "";
    for part in folder.split('/') {
        let is_free_name = is_category || parent.ends_with("plugins");
        if is_among(NEVER_A_CATEGORY, part)
            || (!is_free_name && (is_among(SET_ASIDE, part) || is_language(part)))
            || (parent == "agents" && is_among(&["examples", "references", "templates"], part))
        {
            return true;
        }
        is_category |= is_item_folder(part);
        parent = part;
    }
    false
}

/// The same for an item, whose own name may well be `test` or `docs`.
pub(crate) fn is_item_set_aside(path: &str) -> bool {
    let (parent, name) = crate::base::rel_path::split(path);
    is_set_aside(parent) || is_among(NEVER_A_CATEGORY, name.trim_end_matches(".md"))
}

/// Whether Markdown in this folder is something else, whatever its frontmatter.
pub(crate) fn holds_no_agents(folder: &str) -> bool {
    folder.split('/').any(|part| is_among(NOT_AGENTS, part))
}

/// Whether a path starts in a folder such as `.claude`, where a repository keeps its own tools
/// and its mirrors. `skills/.curated` is a category.
pub(crate) fn is_in_host_folder(path: &str) -> bool {
    let mut outer = path.split('/').take_while(|part| !is_item_folder(part));
    outer.any(|part| part.starts_with('.') && part != ".skillfoundry")
}

/// `zh`, `zh-CN` or `pt_BR`.
fn is_language(folder: &str) -> bool {
    let mut words = folder.split(['-', '_']);
    words.next().is_some_and(|word| is_among(LANGUAGES, word))
        && words.all(|word| is_among(LANGUAGES, word) || is_among(REGIONS, word))
}

fn words(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', '-', '_', '.']).filter(|word| !word.is_empty())
}

/// Whether two paths differ only in a host or a language, as two builds of one item do.
pub(crate) fn are_variants(a: &str, b: &str) -> bool {
    let is_neutral = |word: &&str| {
        ![HOSTS, LANGUAGES, REGIONS, &["code", "cli"]].iter().any(|names| is_among(names, word))
    };
    words(a).filter(is_neutral).eq(words(b).filter(is_neutral))
}

/// Orders the variants of one item: the original language first, then the host closest to ours.
pub(crate) fn variant_order(path: &str) -> (bool, usize) {
    let is_translated = words(path).any(|word| is_among(LANGUAGES, word));
    let outer = path.split('/').take_while(|part| !is_item_folder(part));
    let host = outer.flat_map(words).find_map(|word| HOSTS.iter().position(|host| *host == word));
    (is_translated, host.map_or(1, |position| position * 2))
}

/// Whether a file within an item is a test or a test's data, so that what it says is made up.
pub(crate) fn is_test(path: &str) -> bool {
    const WORDS: [&str; 6] = ["evals", "fixture", "fixtures", "test", "testdata", "tests"];
    words(path).any(|word| WORDS.contains(&word)) || path.contains(".spec.")
}
