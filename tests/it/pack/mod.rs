//! The bundled pack and the docs: all that they name exists.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use clap::Parser;
use clap::error::ErrorKind;
use pulldown_cmark::{Event, Tag, TagEnd};
use serde_json::Value;
use skillfoundry::cli::Cli;
use skillfoundry::model::document::Document;
use skillfoundry::model::platforms::Platforms;

use crate::support::{Run, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each Markdown file below some of the repository's paths, with its text.
fn pages(paths: &[&str]) -> BTreeMap<PathBuf, String> {
    let entries = paths.iter().flat_map(|path| walkdir::WalkDir::new(Path::new(ROOT).join(path)));
    let files = entries.map(|entry| entry.unwrap().path().to_owned());
    let markdown = files.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    markdown.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// The code spans and the lines of code blocks, and then the links.
fn code_and_links(text: &str) -> (Vec<String>, Vec<String>) {
    let mut code = Vec::new();
    let mut links = Vec::new();
    let mut is_in_block = false;
    for event in pulldown_cmark::Parser::new_ext(text, pulldown_cmark::Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => {
                is_in_block = true;
                code.push(String::new());
            }
            Event::End(TagEnd::CodeBlock) => is_in_block = false,
            Event::Text(text) if is_in_block => code.last_mut().unwrap().push_str(&text),
            Event::Code(span) => code.push(span.to_string()),
            Event::Start(Tag::Link { dest_url, .. }) => links.push(dest_url.to_string()),
            _ => {}
        }
    }
    let split = |block: &String| {
        block.replace("\\\n", " ").lines().map(|line| line.trim().to_owned()).collect::<Vec<_>>()
    };
    (code.iter().flat_map(split).collect(), links)
}

/// The arguments of each `skillfoundry` command in a line of shell. Usage lines are no commands.
fn commands_in(line: &str) -> Vec<Vec<String>> {
    if line.contains("[OPTIONS]") || line.contains("<COMMAND>") {
        return Vec::new();
    }
    let words = shlex::split(line.trim_start_matches("$ ").trim_start_matches("- run: "))
        .unwrap_or_default();
    let commands = words.split(|word| ["|", "||", "&&", "<", ">", ">>"].contains(&word.as_str()));
    commands
        .filter(|words| words.len() > 1 && words[0] == "skillfoundry")
        .map(<[_]>::to_vec)
        .collect()
}

#[test]
fn every_command_that_the_pack_and_the_docs_show_parses() {
    let (mut total, mut faults) = (0, Vec::new());
    let expression = regex::Regex::new(r"\{\{.*?\}\}").unwrap();
    for (path, text) in
        pages(&["skills", "agents", "templates", "docs", "README.md", "CHANGELOG.md"])
    {
        let text = expression.replace_all(&text, "VALUE");
        for mut words in code_and_links(&text).0.iter().flat_map(|line| commands_in(line)) {
            total += 1;
            for word in &mut words {
                *word = match word.as_str() {
                    "DAYS" | "SECONDS" | "N" | "ID" => "1",
                    "T" => "T3",
                    "TYPE" => "fact",
                    "COMMAND" => "status",
                    word => word,
                }
                .to_owned();
            }
            // Prose may name a command without all that it needs.
            let is_named_only = |kind| {
                use ErrorKind::*;
                [DisplayHelp, DisplayVersion].contains(&kind)
                    || (words.len() <= 3
                        && [MissingRequiredArgument, DisplayHelpOnMissingArgumentOrSubcommand]
                            .contains(&kind))
            };
            let error =
                Cli::try_parse_from(&words).err().filter(|error| !is_named_only(error.kind()));
            faults.extend(
                error.map(|error| format!("{}: {words:?}: {}", path.display(), error.kind())),
            );
        }
    }
    assert!(total > 200, "only {total} commands were found");
    assert_eq!(faults, [""; 0]);
}

/// The bundled items, as `add --list` gives them.
fn bundled() -> Vec<serde_json::Value> {
    Sandbox::new().run("add bundled --list --json").json()["items"].as_array().unwrap().clone()
}

#[test]
fn every_file_and_item_that_they_name_exists() {
    let pack = bundled();
    let names: Vec<&str> = pack.iter().map(|item| item["name"].as_str().unwrap()).collect();
    let mut faults = Vec::new();
    for (path, text) in pages(&["skills", "agents", "docs", "README.md", "CHANGELOG.md"]) {
        let (code, links) = code_and_links(&text);
        let is_in_pack = !path.starts_with(Path::new(ROOT).join("docs"))
            && path.parent() != Some(Path::new(ROOT));
        let folder = path.parent().unwrap();
        let in_skill = code
            .iter()
            .filter(|it| is_in_pack && it.starts_with("references/") && it.contains('.'));
        let files = links.iter().filter(|link| !link.contains("://")).chain(in_skill);
        let exists = |file: &&String| folder.join(file.split('#').next().unwrap()).exists();
        faults.extend(
            files.filter(|file| !exists(file)).map(|file| format!("{}: {file}", path.display())),
        );

        let in_repository = |it: &&String| {
            !is_in_pack
                && ["src/", "docs/", "tests/", "benches/", "schemas/"]
                    .iter()
                    .any(|top| it.starts_with(top))
        };
        let of_a_project =
            |it: &&String| it.contains(['*', '<', ' ']) || it.starts_with("docs/stories");
        let is_about_us = ["architecture.md", "performance.md", "install.md", "README.md"]
            .iter()
            .any(|page| path.ends_with(page));
        let ours = code.iter().filter(|it| is_about_us && in_repository(it) && !of_a_project(it));
        faults.extend(
            ours.filter(|it| !Path::new(ROOT).join(it).exists())
                .map(|it| format!("{}: {it}", path.display())),
        );

        // A word in code style that is called a skill or an agent, or is nearly an item's name.
        for word in code.iter().filter(|word| !names.contains(&word.as_str())) {
            let is_called_one = ["skill", "agent"]
                .iter()
                .any(|kind| text.contains(&format!("the `{word}` {kind}")));
            let is_near = word.contains('-')
                && skillfoundry::base::text::closest(word, names.iter().copied()).is_some();
            faults.extend(
                (is_in_pack && (is_called_one || is_near))
                    .then(|| format!("{}: {word}", path.display())),
            );
        }
        let added = code
            .iter()
            .flat_map(|line| commands_in(line))
            .filter(|words| words.get(2).is_some_and(|it| it == "bundled"));
        let picked = added
            .filter_map(|words| words.iter().skip_while(|word| *word != "--skill").nth(1).cloned());
        faults.extend(picked.filter(|name| name != "NAME" && !names.contains(&name.as_str())));
    }
    Sandbox::bare("claude").run("add bundled --all").ok().never_says("warning");
    assert_eq!(faults, [""; 0]);
}

#[test]
fn the_pack_meets_its_own_standard() {
    let sandbox = Sandbox::new();
    Run::of(sandbox.command(&["lint", "--strict", "skills", "agents"]).current_dir(ROOT)).ok();
    let (pack, platforms) = (bundled(), Platforms::embedded());
    let (mut listing, guide) = (0, &pages(&["docs/pack.md"]).into_values().next().unwrap());
    for item in &pack {
        let [id, path] = ["name", "path"].map(|key| item[key].as_str().unwrap());
        let is_skill = item["kind"] == "skill";
        let main = if is_skill { format!("{path}/SKILL.md") } else { path.to_owned() };
        let text = std::fs::read_to_string(Path::new(ROOT).join(main)).unwrap();
        let document = Document::parse(&text).unwrap();
        let description = document.description().unwrap();
        let start: String = description.chars().take(300).collect();
        assert!(start.starts_with("Use ") && start.contains("Not "), "{id}: {start}");
        assert!(document.body().lines().count() <= 150, "{id}");
        assert!(is_skill || ["tools", "output"].iter().all(|key| document.entry(key).is_some()));
        assert!(guide.contains(&format!("`{id}`")), "docs/pack.md lacks {id}");
        listing +=
            usize::from(is_skill && item["default"] == true) * (description.len() + id.len());
    }
    let budgets = platforms.all().iter().filter_map(|host| host.skills.as_ref()?.listing_budget);
    assert!(2 * listing < budgets.min().unwrap(), "{listing}");
}

#[test]
fn every_skill_has_model_labelled_trigger_cases_that_are_not_installed() {
    let mut wanted = BTreeSet::new();
    for folder in std::fs::read_dir(Path::new(ROOT).join("skills")).unwrap() {
        let path = folder.unwrap().path().join("evals/eval_queries.json");
        let cases: Vec<Value> = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let (positive, near_misses): (Vec<_>, Vec<_>) =
            cases.iter().partition(|case| case["should_trigger"].as_bool().unwrap());
        assert!(positive.len() >= 10 && near_misses.len() >= 5, "{}", path.display());
        assert!(cases.iter().all(|case| case["labelled_by"] == "model"), "{}", path.display());
        for case in positive {
            assert!(wanted.insert(case["query"].to_string()), "two skills want {case}");
        }
    }
    let sandbox = Sandbox::bare("claude");
    sandbox.run("add bundled --skill debug-failure").ok();
    assert!(!sandbox.exists(".claude/skills/debug-failure/evals"));
    let found = sandbox.run("search --json segfault").ok().json();
    assert_eq!(found["items"][0]["name"], "debug-failure");
    assert_eq!(found["items"][0]["scope"], "project");
}

#[test]
fn an_item_comes_with_those_that_it_needs() {
    let sandbox = Sandbox::bare("claude");
    sandbox.run("add bundled --skill forge").ok().says("needed by skill `forge`");
    assert_eq!(
        (sandbox.state("prd"), sandbox.state("write-rust")),
        ("clean".into(), "absent".into())
    );
}
