//! What people type after `add`. These tests only parse.

use crate::source::git::{Access, Address, Repository};
use crate::sys::env::Env;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::world::fails;

#[track_caller]
fn assert_parses(table: &str) {
    for row in table.lines().map(str::trim).filter(|row| !row.is_empty()) {
        let (typed, expected) = row.split_once(" => ").unwrap_or((row, row));
        let Address { url, reference, path, skill, tree } =
            Address::parse(typed).unwrap_or_else(|error| panic!("{typed}: {error}"));
        let parts = [("ref", reference), ("path", path), ("skill", skill), ("tree", tree)];
        let parts = parts.into_iter().filter_map(|(key, value)| Some(format!(" {key}={}", value?)));
        assert_eq!(url + &parts.collect::<String>(), expected, "{typed}");
    }
}

#[test]
fn shorthand_means_github() {
    assert_parses(
        "team/kit => https://github.com/team/kit
         team/kit.js/ => https://github.com/team/kit.js
         team/.github => https://github.com/team/.github
         team/kit@pdf => https://github.com/team/kit skill=pdf
         team/kit@Read PDFs => https://github.com/team/kit skill=Read PDFs
         team/kit#fix/login => https://github.com/team/kit ref=fix/login
         team/kit#kit@1.2 => https://github.com/team/kit ref=kit@1.2
         team/kit@pdf#v1 => https://github.com/team/kit ref=v1 skill=pdf
         team/kit/skills/pdf => https://github.com/team/kit path=skills/pdf
         team/kit/src/tag/pdf/SKILL.md => https://github.com/team/kit path=src/tag/pdf
         team/kit/skills@pdf => https://github.com/team/kit path=skills skill=pdf
         github.com/team/kit => https://github.com/team/kit
         gitlab.com/group/team/kit => https://gitlab.com/group/team/kit",
    );
    assert_eq!(Address::parse(" team/kit\r\n"), Address::parse("team/kit"));
}

#[test]
fn clone_urls_stay_as_they_are() {
    assert_parses(
        "https://git.example/team/kit.git
         https://git.example/scm/team/tree/kit.git
         https://git.example/@team/kit
         https://dev.azure.com/org/My%20Project/_git/kit
         http://[::1]:8080/kit
         git://git.example/kit
         ssh://git@git.example:2222/team/kit.git#v1 => ssh://git@git.example:2222/team/kit.git ref=v1
         ssh://git.example:2222/kit#kit@1 => ssh://git.example:2222/kit ref=kit@1
         ssh://me@corp.example@git.example/~me/kit
         git@git.example:team/kit.git#fix/a => git@git.example:team/kit.git ref=fix/a
         git@git.example:kit#kit@1 => git@git.example:kit ref=kit@1
         git@[::1]:kit
         work:team/kit
         file:///srv/my skills/é@2#v1 => file:///srv/my skills/é@2 ref=v1
         file:///C:/work/kit
         https://ana@bitbucket.org/team/kit.git => https://bitbucket.org/team/kit.git
         https://acme@dev.azure.com/acme/tools/_git/kit
         git+https://git.example/kit => https://git.example/kit
         HTTPS://www.GitHub.com/Team/Kit/ => https://github.com/Team/Kit",
    );
}

#[test]
fn a_forge_page_gives_its_repository_and_tree() {
    assert_parses(
        "https://github.com/t/k/tree/fix/login/skills/ => https://github.com/t/k tree=fix/login/skills
         https://github.com/t/k/tree/k@1.2 => https://github.com/t/k tree=k@1.2
         https://github.com/t/k/tree/main/caf%C3%A9%20s => https://github.com/t/k tree=main/café s
         https://github.com/t/k/tree/main/s#v1 => https://github.com/t/k ref=v1 tree=main/s
         https://github.com/t/k/blob/v1/SKILL.md?plain=1#L3-L9 => https://github.com/t/k tree=v1/SKILL.md
         https://github.com/t/k?tab=readme-ov-file#readme => https://github.com/t/k
         https://github.com/t/k/commit/abc1234 => https://github.com/t/k tree=abc1234
         https://github.com/t/k/releases/tag/v1 => https://github.com/t/k tree=v1
         https://github.com/tree/tree/tree/tree => https://github.com/tree/tree tree=tree
         https://git.example:8443/t/k/tree/k@1/s => https://git.example:8443/t/k tree=k@1/s
         https://gitlab.com/g/t/k/-/tree/main/s?ref_type=heads => https://gitlab.com/g/t/k tree=main/s
         https://gitlab.com/g/t/tree/k
         https://git.example/g/t/tree/k/-/blob/v1/a => https://git.example/g/t/tree/k tree=v1/a
         https://bitbucket.org/t/k/src/tag/s/?at=tag => https://bitbucket.org/t/k tree=tag/s
         https://codeberg.org/t/k/src/branch/fix/login/s => https://codeberg.org/t/k tree=fix/login/s
         https://git.example/t/k/src/tag/v1 => https://git.example/t/k tree=v1
         https://git.example/t/k/src/commit/abc1234/s => https://git.example/t/k tree=abc1234/s",
    );
}

#[test]
fn the_suggested_id_is_the_repositorys_name() {
    for (typed, id) in [
        ("team/Agent_Skills@pdf#v1", "agent-skills"),
        ("git@git.example:kit.git", "kit"),
        ("https://gitlab.com/g/t/kit/-/tree/main/s", "kit"),
        ("file:///srv/my%20kit/.git/", "my-kit"),
        ("file:///srv/技能", "source"),
    ] {
        assert_eq!(Address::parse(typed).unwrap().suggested_id(), id);
    }
}

#[test]
fn a_mistake_is_named() {
    for (typed, fault) in [
        (r"C:\work\kit", "no folder"),
        ("c:/work/kit", "no folder"),
        ("./skills/pdf", "no folder"),
        (r"\\server\share", "no folder"),
        ("", "neither `owner/repo` nor a URL"),
        ("kit", "neither `owner/repo` nor a URL"),
        ("team/..", "neither `owner/repo` nor a URL"),
        ("team/kit@", "no skill's name"),
        ("team/kit#", "not the name of a branch"),
        ("team/kit#a:b", "not the name of a branch"),
        ("https://github.com/team", "none of its repositories"),
        ("https://git.example", "no repository"),
        ("https://git.example/kit?version=GBdev", "`--ref`"),
        ("ssh://git@git.example:team/kit", "port"),
        ("ftp://git.example/kit", "scheme"),
        ("https:/git.example/kit", "`//` must follow"),
        ("file://kit", "not absolute"),
    ] {
        fails(Address::parse(typed), fault);
    }
}

#[test]
fn a_secret_is_refused_and_never_repeated() {
    let env = Env::capture(None).unwrap();
    let token = format!("ghp_{}", "s3cr3tAb9Xy7".repeat(3));
    for typed in [
        "https://me:s3cr3t@git.example/kit",
        "https://s3cr3t9fK2x7Lq0Zb4Tn@git.example/kit",
        "https://me:s3cr3t/x@git.example/kit",
        "https://me:s3cr3t#x@git.example/kit",
        "https://me:s3cr3t?x@git.example/kit",
        "https://git.example/kit?private_token=s3cr3t",
        "git://s3cr3t@git.example/kit",
        "ssh://me:s3cr3t@git.example/kit",
        "ssh://me%3As3cr3t@git.example/kit",
        "me:s3cr3t@git.example:kit",
        "s3cr3t@github.com/team/kit",
        &format!("{token}@github.com:team/kit"),
    ] {
        let opened = Repository::open(typed, &env, Access::default());
        for said in [fails(Address::parse(typed), "credential helper"), fails(opened, "")] {
            assert!(!said.contains("s3cr3t"), "{said}");
        }
    }
    for typed in ["htps:/me:s3cr3t@host/kit", "https://me:s3cr3t@host/\u{1b}", "./me:s3cr3t@host"] {
        assert!(!fails(Address::parse(typed), "").contains("s3cr3t"));
    }
}

fn pieces() -> impl Strategy<Value = String> {
    let words = "https:// ssh:// file:// github.com team kit / / / tree - : @ # ? % %2d . é [ ] 22";
    let words: Vec<&str> = words.split(' ').collect();
    prop::collection::vec(prop::sample::select(words), 0..10).prop_map(|words| words.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn whatever_parses_can_be_opened_from_a_manifest(typed in pieces()) {
        if let Ok(address) = Address::parse(&typed) {
            Repository::open(&address.url, &Env::capture(None).unwrap(), Access::default()).unwrap();
            prop_assert!(!address.url.starts_with('-') && !address.url.contains('#'));
        }
    }
}
