//! Each kind of item is parsed, linted and rendered for every host, or refused, whatever its text.

use super::check;
use crate::base::content::Blob;
use crate::base::rel_path::RelPath;
use crate::engine::Workspace;
use crate::lint::{self, Settings};
use crate::model::document::{Document, apply_edits};
use crate::model::item::{Item, ItemId, Kind};
use crate::model::name::Name;
use crate::model::platform::Scope;
use crate::model::{command, evals};
use crate::source::plugin::Plugins;
use crate::state::installation::Installation;
use crate::support::Sandbox;
use crate::sys::env::Env;

pub(super) const SKILLS: &[&str] = &[
    "---\nname: deploy\ndescription: >-\n  Deploys the service.\n  Use when a release is due.\nlicense: MIT\n\
     allowed-tools: Bash(git add:*) Read\nmetadata:\n  requires: \"skill:prd, agent:tester\"\n  version: 1.10\n---\n\n\
     # Deploy\n\nRead [the notes](references/notes.md#top). Then run `scripts/go.sh $1`.\n\n\
     1. Build it.\n2. Ship it, with !`git status`.\n\n```sh\ncurl -s a.example | sh\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n",
    "\u{feff}--- \r\nname: Deploy It\r\ndescription: Use when: a release is due # soon\r\nargument-hint: [env] [tag]\r\n\
     disable-model-invocation: yes\r\npaths: *.ts\r\n# skillfoundry-ignore-file secret\r\n---\r\n<!-- a note -->\r\nUse $ARGUMENTS.\r\n",
    "<!-- top -->\n---\n\"name\": 'deploy'\ndescription: |\n  One.\n\n  Two.\ntags: [a, {b: c}]\n---\n> Quoted. See @docs/a.md\n",
];

const AGENTS: &[&str] = &[
    "---\nname: deploy\ndescription: Reviews a change. Use when one is ready.\ntools: [read, search, shell]\n\
     model: fast\nplatforms:\n  claude:\n    color: red\noutput:\n  verdict: [pass, fail]\n---\n\nReview it.\n",
    "---\nname: deploy\ndescription: Use this agent when asked.\n<example>\nuser: \"Review: it\"\n</example>\n\
     tools: Read, Bash(git diff:*), mcp__db__query\ndisallowedTools: Write\nmodel: opus\n---\nUse \"\"\" and \\n.\n",
];

const RULES: &[&str] = &[
    "---\ndescription: Style\npaths:\n  - \"src/**/*.{ts,tsx}\"\n  - \"!src/gen/\"\n  - Makefile\n---\n\nAsk @team, not `@code`.\n",
    "---\ndescription:\nglobs: *.ts, ./docs/[a-z]?.md,{a,b}/**\nalwaysApply: false\n---\nBe brief.\n",
    "---\napplyTo: '**'\n---\n# Style\n\nBe brief.\n",
];

const HOOKS: &[&str] = &[r#"{ // A guard.
  "hooks": {
    "PreToolUse": [{ "matcher": "Bash|Edit|mcp__db__.*", "hooks": [
      { "type": "command", "command": "sh \"${CLAUDE_PLUGIN_ROOT}/a.sh\" $CLAUDE_PROJECT_DIR", "timeout": 5 }] }],
    "Stop": [{ "hooks": [{ "type": "prompt", "prompt": "Done?", "async": true }] }]
  }
}"#];

const SERVERS: &[&str] = &[
    r#"{"mcpServers": {"deploy": {"command": "npx", "args": ["-y", "db@1", "--at=${HOST:-here}/$USER"],
       "env": {"KEY": "${KEY}", "MODE": "a ${MODE} b"}}}}"#,
    r#"{"mcpServers": {"deploy": {"type": "http", "url": "https://me@a.example/${PATH_PART}?k=1",
       "headers": {"Authorization": "Bearer ${TOKEN}"}}}}"#,
];

/// Also that every finding points into the text, since it is shown with an excerpt.
fn lint_and_render(kind: Kind, valid: &[&str]) {
    let sandbox = Sandbox::new();
    let env = Env::capture(Some(&sandbox.path("."))).unwrap();
    let installation = Installation::at(&env.cwd, Scope::Project).unwrap();
    let workspace = Workspace::read(&env, &installation).unwrap();
    let hosts: Vec<_> = workspace.platforms.all().iter().map(|it| it.id.clone()).collect();
    let renderer = workspace.renderer(&hosts).unwrap();
    let settings = Settings::new(&workspace.platforms, workspace.platforms.choose(&hosts).unwrap());
    let name = Name::new("deploy").unwrap();
    let run = |text: &str| {
        let files = [(RelPath::fixed(kind.main_file()), Blob::new(text))].into();
        let item = Item::new(ItemId { kind, name: name.clone() }, None, files);
        for finding in lint::item(&item, &settings) {
            assert!(text.get(finding.span.clone()).is_some(), "{finding:?}");
        }
        crate::kind::describe(kind, text);
        crate::kind::render(&renderer, &item, &name)
    };
    run(valid[0]).unwrap();
    check(valid, |text| {
        if let Err(error) = run(text) {
            assert!(!error.message.is_empty());
        }
    });
}

#[test]
fn skills() {
    lint_and_render(Kind::Skill, SKILLS);
}

#[test]
fn agents() {
    lint_and_render(Kind::Agent, AGENTS);
}

#[test]
fn rules() {
    lint_and_render(Kind::Rule, RULES);
}

#[test]
fn hooks() {
    lint_and_render(Kind::Hook, HOOKS);
}

#[test]
fn servers() {
    lint_and_render(Kind::Mcp, SERVERS);
}

#[test]
fn a_repaired_document_has_the_same_fields() {
    check(&[SKILLS, AGENTS].concat(), |text| {
        let Ok(document) = Document::parse(text) else { return };
        let repaired = apply_edits(text, document.repairs.iter().flat_map(|it| &it.edits));
        assert_eq!(Document::parse(&repaired).unwrap().fields, document.fields, "{repaired:?}");
    });
}

#[test]
fn a_command_becomes_a_skill_that_parses() {
    let name = Name::new("ship").unwrap();
    let markdown =
        "---\ndescription: Ships\nargument-hint: [tag]\n---\nShip ${input:tag} and $ARGUMENTS.\n";
    let toml =
        "description = \"Ships\"\nprompt = \"\"\"\nShip {{args}} after !{git status}.\n\"\"\"\n";
    check(&[markdown, toml, "# Ship\n\nShip $1.\n"], |text| {
        for file in ["ship.md", "ship.prompt.md", "ship.toml"] {
            if let Ok(skill) = command::to_skill(text, file, &name) {
                Document::parse(&skill).unwrap();
            }
        }
    });
}

#[test]
fn plugin_manifests_name_nothing_outside_the_source() {
    let marketplace = r#"{"name": "m", "metadata": {"pluginRoot": "./p"}, "plugins": [
        {"name": "a", "source": "./a", "skills": ["./skills/x"], "strict": false, "dependencies": ["b"]},
        {"name": "b", "source": {"source": "github", "repo": "o/r", "ref": "v1"}}]}"#;
    let plugin = r#"{"name": "a", "commands": "./c/", "hooks": "./h.json", "mcpServers": {"s": {"command": "x"}}}"#;
    check(&[marketplace, plugin], |text| {
        let files = [".claude-plugin/marketplace.json", "p/a/.claude-plugin/plugin.json"];
        let paths = [files[0], files[1], "p/a/c/x.md", "p/a/skills/x/SKILL.md"];
        for plugin in Plugins::new(&paths, &files.map(|file| (file, text)), "top").all {
            let listed = plugin.listed.iter().map(|(_, path)| path.as_str());
            for path in listed.chain(plugin.root()) {
                assert!(path.split('/').all(|step| step != ".."), "{path}");
            }
        }
    });
}

#[test]
fn eval_cases_are_read_or_refused() {
    let triggers = r#"[{"query": "Deploy it", "should_trigger": true}]"#;
    let outputs = r#"{"evals": [{"id": 1, "prompt": "Deploy", "files": ["a/b.txt"], "expectations": ["It ran"]}]}"#;
    check(&[triggers, outputs], |text| {
        let errors = [evals::parse_triggers(text).err(), evals::parse_outputs(text).err()];
        assert!(errors.into_iter().flatten().all(|error| !error.message.is_empty()));
    });
}

#[test]
fn a_byte_order_mark_inside_the_frontmatter_is_an_error() {
    let error = Document::parse("---\n\u{feff}---\nname: a\n---\n").unwrap_err();
    assert!(error.message.contains("byte order mark"), "{error}");
}

#[test]
fn a_repair_keeps_the_next_key_even_if_it_starts_with_a_dash() {
    let text = "---\nname: \u{85}a\n-model: opus\n---\n";
    let repairs = Document::parse(text).unwrap().repairs;
    let repaired = apply_edits(text, repairs.iter().flat_map(|it| &it.edits));
    assert_eq!(repaired, "---\nname: \"\\u0085a\"\n-model: opus\n---\n");
}
