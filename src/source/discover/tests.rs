use super::*;
use crate::source::plugin::Plugins;

/// Each item as "kind stem rank plugins".
fn found(paths: &str, manifests: &[(&str, &str)]) -> Vec<String> {
    let paths: Vec<&str> = paths.split_whitespace().collect();
    let plugins = Plugins::new(&paths, manifests, "top").all;
    let line = |it: Found| {
        let names: Vec<&str> = it.plugins.iter().map(|at| plugins[*at].name.as_str()).collect();
        format!("{} {} {:?} {}", it.kind, it.stem, it.rank, names.join(",")).trim_end().to_owned()
    };
    discover(&paths, &plugins, "top").into_iter().map(line).collect()
}

#[test]
fn a_folders_name_sets_an_item_aside_unless_it_is_a_category() {
    for (path, expected) in [
        ("tests/fixtures/skills/a/SKILL.md", "skill a SetAside"),
        ("docs/fr/agents/a.md", "agent a SetAside"),
        ("zh-CN/skills/a/SKILL.md", "skill a SetAside"),
        ("skills/_template/SKILL.md", "skill _template SetAside"),
        ("agents/templates/a.md", "agent a SetAside"),
        ("hooks/guard.md", "agent guard SetAside"),
        ("skills/docs/a/SKILL.md", "skill a Declared"),
        ("skills/.curated/a/SKILL.md", "skill a Declared"),
        ("agents/docs/writer.md", "agent writer Declared"),
        ("test/SKILL.md", "skill test Searched"),
        ("plugins/docs/skills/a/SKILL.md", "skill a Declared docs"),
        (".cursor/skills/a/SKILL.md", "skill a InHostFolder"),
        (".skillfoundry/skills/template/SKILL.md", "skill template Declared"),
    ] {
        assert_eq!(found(path, &[]), [expected], "{path}");
    }
}

#[test]
fn commands_are_named_by_their_path() {
    let paths =
        "commands/git/ship.md commands/README.md commands/a.toml src/commands/b.toml c.prompt.md";
    assert_eq!(
        found(paths, &[]),
        ["skill git-ship Declared", "skill a Declared", "skill c Searched"]
    );
}

#[test]
fn a_marketplaces_lists_divide_one_folder_among_its_plugins() {
    let marketplace = r#"{"plugins": [
        {"name": "one", "source": "./", "skills": ["./skills/a"]},
        {"name": "two", "source": "./", "skills": ["./skills/a", "./examples/b"]}
    ]}"#;
    assert_eq!(
        found(
            "examples/b/SKILL.md skills/a/SKILL.md skills/c/SKILL.md",
            &[(".claude-plugin/marketplace.json", marketplace)]
        ),
        ["skill b Declared two", "skill a Declared one,two", "skill c Unlisted"]
    );
}

#[test]
fn every_hosts_manifest_declares_a_plugin() {
    let manifest = r#"{"$schema": "https://agent-plugins.org/1", "name": "kit"}"#;
    for path in [
        "p/.claude-plugin/plugin.json",
        "p/.codex-plugin/plugin.json",
        "p/.cursor-plugin/plugin.json",
        "p/.grok-plugin/plugin.json",
        "p/.github/plugin/plugin.json",
        "p/gemini-extension.json",
        "p/plugin.json",
    ] {
        assert_eq!(
            found("p/skills/a/SKILL.md", &[(path, manifest)]),
            ["skill a Declared kit"],
            "{path}"
        );
    }
    let foreign = [("p/plugin.json", r#"{"name": "kit"}"#)];
    assert_eq!(found("p/skills/a/SKILL.md", &foreign), ["skill a Searched"]);
}
