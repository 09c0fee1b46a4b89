//! Every rendered format parses back to the same name, description and body.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use skillfoundry::base::content::Blob;
use skillfoundry::base::rel_path::RelPath;
use skillfoundry::base::text::one_line;
use skillfoundry::kind;
use skillfoundry::model::item::{Item, ItemId, Kind};
use skillfoundry::model::name::Name;
use skillfoundry::model::part::BODY;
use skillfoundry::model::platform::{Format, Scope};
use skillfoundry::model::platforms::Platforms;
use skillfoundry::model::templates::Templates;
use skillfoundry::model::yaml;
use skillfoundry::render::Renderer;
use skillfoundry::render::frame::{self, Shape};
use skillfoundry::render::routes::Routes;
use skillfoundry::render::targets::{Target, Targets};

fn renderer() -> Renderer {
    let platforms = Platforms::embedded();
    let target =
        |platform| Target::new(platform, Scope::Project, |folder| Ok(folder.to_owned())).unwrap();
    Renderer {
        built_in: BTreeMap::new(),
        library: None,
        routes: Routes::default(),
        targets: Targets(platforms.all().iter().map(target).collect()),
        platforms,
        templates: Templates::new(&BTreeMap::new()),
    }
}

fn item(kind: Kind, name: &str, lines: &str, description: &str, body: &str) -> Item {
    let text = format!(
        "---\nname: \"{name}\"\ndescription: {}\n{lines}---\n{body}",
        yaml::quoted(description)
    );
    let files = [(RelPath::fixed(kind.main_file()), Blob::new(text))].into();
    Item::new(ItemId { kind, name: Name::new(name).unwrap() }, None, files)
}

fn awkward() -> impl Strategy<Value = String> {
    let pieces = [
        ": ",
        " #",
        "\"",
        "'",
        "\\",
        "\n",
        "\n---\n",
        "'''",
        "\"\"\"",
        "{{",
        "}}",
        "[",
        "]",
        "no",
        "2024-01-01",
        "- ",
        "*",
        "&",
        "|",
        ">",
        "\t",
        "é",
        "語",
        "\u{1}",
        "\u{85}",
        "\u{2028}",
        " ",
        "word",
        "1.0",
        "null",
        ",",
        "%",
        "@",
        "`",
        "=",
    ];
    let piece = prop_oneof![4 => prop::sample::select(pieces.to_vec()).prop_map(str::to_owned), 1 => "[^\\x00\\r]{1,4}"];
    prop::collection::vec(piece, 1..9)
        .prop_map(|pieces| pieces.concat().trim().to_owned())
        .prop_filter("blank", |text| !text.is_empty())
}

fn name() -> impl Strategy<Value = String> {
    prop_oneof!["[a-z0-9]{1,5}(-[a-z0-9]{1,5}){0,2}", "no|on|null|true|12|1e3|0x1f|2024-01-01"]
}

fn toml_string(text: &str, key: &str) -> String {
    text.parse::<toml_edit::DocumentMut>().unwrap()[key].as_str().unwrap().to_owned()
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn agents(name in name(), description in awkward(), body in awkward()) {
        thread_local!(static RENDERER: Renderer = renderer());
        RENDERER.with(|renderer| {
            let item = item(Kind::Agent, &name, "tools: [read]\n", &description, &body);
            let rendered = kind::render(renderer, &item, &item.id.name).unwrap();
            assert_eq!(rendered.parts.len(), 9);
            for (place, _, host) in renderer.targets.agents() {
                let frame = rendered.parts[place].text().unwrap();
                let file = frame::fill(frame, rendered.shared[BODY].text().unwrap());
                let parts = || file.strip_prefix("---\n").unwrap().split_once("\n---\n\n").unwrap();
                let line = |key: &str| parts().0.split('\n').find_map(|line| line.strip_prefix(key)).unwrap().to_owned();
                let field = |key: &str| yaml::parse_map(parts().0).unwrap()[key].as_str().unwrap().to_owned();
                let (read, expected) = match host.format {
                    Format::Toml => (["name", "description", "developer_instructions"].map(|key| toml_string(&file, key)), description.clone()),
                    Format::Lines => ([line("name: "), line("description: "), parts().1.to_owned()], one_line(&description)),
                    _ => ([field("name"), field("description"), parts().1.to_owned()], description.clone()),
                };
                assert_eq!(read, [name.clone(), expected, body.clone()], "{file}");
                assert_eq!(Shape::for_agents(host).split(&file, Some(frame)).unwrap(), (frame.to_owned(), body.clone()));
            }
        });
    }

    #[test]
    fn skills(name in name(), description in awkward(), body in awkward()) {
        thread_local!(static RENDERER: Renderer = renderer());
        RENDERER.with(|renderer| {
            let (item, alias) = (item(Kind::Skill, "other", "argument-hint: [a] [b]\n", &description, &body), Name::new(&name).unwrap());
            let rendered = kind::render(renderer, &item, &alias).unwrap();
            let (header, rest) = rendered.shared["SKILL.md"].text().unwrap()[4..].split_once("\n---\n").unwrap();
            let fields = yaml::parse_map(header).unwrap();
            assert_eq!([fields["name"].as_str().unwrap(), fields["description"].as_str().unwrap(), rest], [&name, &description, &body]);
        });
    }
}
