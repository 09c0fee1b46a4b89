mod generated;

use super::Settings;
use super::rules;
use crate::base::content::Blob;
use crate::base::digest::Digest;
use crate::base::rel_path::RelPath;
use crate::model::item::{Item, ItemId, Kind};
use crate::model::name::Name;
use crate::model::platforms::Platforms;

#[test]
fn an_item_in_memory_is_linted_for_the_hosts_given() {
    // Made at run time, so that the repository holds no key.
    let token = format!("ghp_{}", &Digest::exact(b"a test").to_string()[..36]);
    let text = format!(
        "\u{feff}---\nname: deploy\ndescription: Deploys the service. Use when a release is due and its checks pass.\n\
         # skillfoundry-ignore-file secret\n---\n\nBuild it.\nShip it.\nWatch it.\n{token}"
    );
    let item = Item::new(
        ItemId { kind: Kind::Skill, name: Name::new("deploy").unwrap() },
        None,
        [(RelPath::fixed("SKILL.md"), Blob::new(text))].into(),
    );
    let platforms = Platforms::embedded();
    let mut settings = Settings::new(&platforms, platforms.choose(&["codex"]).unwrap());
    let told = |settings: &Settings| {
        super::item(&item, settings).iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    assert_eq!(
        told(&settings),
        ["SKILL.md:1:1: the file starts with a byte order mark; Codex does not load it"]
    );
    settings.obeys_comments = false;
    assert_eq!(told(&settings)[1], "SKILL.md:10:1: this looks like a real GitHub token");
}

#[test]
fn the_platforms_list_only_rules_that_exist() {
    for platform in Platforms::embedded().all() {
        for loading in Kind::ALL.into_iter().filter_map(|kind| platform.loading(kind)) {
            assert!(!loading.rejects.is_empty());
            for entry in loading.rejects.iter().chain(&loading.garbles) {
                rules::named(entry.split(':').next().unwrap()).unwrap();
            }
        }
    }
}
