//! What a stranger's manifest or lock can say, and what the user's own setup may not do to us.

use crate::source::git::{Access, Address, Entry, EntryKind, Repository};

use super::world::{fails, isolated, isolated_with, version_at};
use crate::support::git_server::{PASSWORD, Server, USER};

#[test]
fn a_url_is_never_a_command_or_an_option() {
    isolated(|world| {
        for url in [
            "ext::sh -c true",
            "fd::0",
            "helper::https://git.example/kit",
            "helper://git.example/kit",
            "--upload-pack=true",
            "-oProxyCommand=true:kit",
            "ssh://-oProxyCommand=true/kit",
            "ssh://%2doProxyCommand=true/kit",
            "ssh://-l@git.example/kit",
            "ssh://git@-v/kit",
            "ssh://git.example:-1/kit",
            "ssh://`true`/kit",
            "ssh://$(true)@git.example/kit",
            "[-oProxyCommand=true]:kit",
            "git@git.example:--help",
            "git@git.example:kit\nkit",
            "https://git.example/%0ahost=other.example",
            "https://git.example/\u{202e}tik",
            "/srv/kit",
            "origin",
            "",
            &format!("https://git.example/{}", "k".repeat(3000)),
        ] {
            let said = fails(Repository::open(url, &world.env, Access::default()), "address");
            assert!(!said.contains('\u{202e}'));
            assert!(Address::parse(url).is_err(), "{url}");
        }
    });
}

#[test]
fn a_ref_is_never_an_option_a_refspec_or_a_revision() {
    isolated(|world| {
        world.publish("1");
        let server = Server::daemon(world);
        let repository = world.open(&server.url("kit"));
        let words = "--upload-pack=true -v +main ^main main:refs/kept/a refs/heads/* main~1 main^ \
                     main@{1} :/change a..b ../../config /main main/ a.lock @ a\\b";
        for name in words.split(' ').chain(["", "tag v1", "main\n", "a\0b", &"a".repeat(2000)]) {
            fails(repository.resolve(Some(name)), "not the name of a branch");
        }
        for id in words.split(' ').chain(["main", "abc1234"]) {
            fails(repository.ensure(id), "not a commit's full id");
            fails(repository.list(id), "not a commit's full id");
            let entry = Entry { path: vec![], kind: EntryKind::File, size: 1, object: id.into() };
            fails(repository.read(&[&entry]), "no valid object id");
        }
        fails(repository.split_tree("--upload-pack=true/skills"), "not the name of a branch");
        assert_eq!(server.connections(), 0);
    });
}

#[test]
fn no_branch_or_replacement_can_stand_in_for_a_locked_commit() {
    isolated(|world| {
        let (locked, other) = (world.publish("locked"), world.publish("other"));
        let absent = "1".repeat(64);
        world.upstream(&format!("update-ref refs/heads/{locked} {other}"));
        world.upstream(&format!("update-ref refs/heads/{absent} {other}"));
        world.upstream(&format!("update-ref refs/replace/{locked} {other}"));
        let repository = world.open(&world.url());
        repository.ensure(&locked).unwrap();
        assert_eq!(version_at(&repository, &locked), "locked");
        fails(repository.ensure(&absent), "is not a commit");
    });
}

#[test]
fn the_users_rewrites_and_prohibitions_apply() {
    isolated(|world| {
        let commit = world.publish("1");
        let url = Address::parse("team/kit").unwrap().url;
        world.configure(&format!("[url \"{}\"]\ninsteadOf = {url}", world.url()));
        assert_eq!(world.open(&url).resolve(None).unwrap(), commit);
        world.configure("[protocol \"file\"]\nallow = never");
        fails(world.open(&url).resolve(None), "transport 'file' not allowed");
    });
}

#[test]
fn settings_and_variables_meant_for_other_repositories_do_no_harm() {
    let as_in_a_hook = |sandbox: &crate::support::Sandbox, mut command: std::process::Command| {
        for name in ["DIR", "OBJECT_DIRECTORY", "QUARANTINE_PATH", "SHALLOW_FILE"] {
            command.env(format!("GIT_{name}"), sandbox.path("elsewhere"));
        }
        command.env("GIT_DEFAULT_HASH", "sha256").env("LANGUAGE", "de").env("LANG", "C.UTF-8");
        command
    };
    isolated_with(as_in_a_hook, |world| {
        let (first, second) = (world.publish("1"), world.publish("2"));
        world.configure(
            "[safe]\nbareRepository = explicit\n[color]\nui = always\n[core]\nabbrev = 5\n\
             [fetch]\npruneTags = true\nall = true\nrecurseSubmodules = true\nfsckObjects = true",
        );
        let repository = world.open(&world.url());
        assert_eq!(repository.resolve(None).unwrap(), second);
        assert_eq!(version_at(&repository, &repository.resolve(Some(&first[..8])).unwrap()), "1");
        fails(repository.resolve(Some("mian")), "did you mean `main`?");
        assert!(!world.env.cwd.join("elsewhere").exists());
    });
}

#[test]
fn a_token_from_the_users_configuration_is_neither_shown_nor_stored() {
    isolated(|world| {
        let commit = world.publish("1");
        let server = Server::http(world);
        let rewrite = |name: &str, credentials: &str| {
            let real = server.url("").replace("://", &format!("://{credentials}@"));
            world.configure(&format!("[url \"{real}\"]\ninsteadOf = {name}:"));
            world.open(&format!("{name}:kit"))
        };
        assert_eq!(rewrite("right", &format!("{USER}:{PASSWORD}")).resolve(None).unwrap(), commit);
        let stored = world.snapshot(world.cache().to_str().unwrap());
        assert!(stored.contains_key("FETCH_HEAD"));
        assert!(!stored.values().any(|bytes| String::from_utf8_lossy(bytes).contains(PASSWORD)));

        for (repository, message) in [
            (rewrite("token", "s3cr3t"), "could not read Password for 'http://***@127.0.0.1"),
            (rewrite("wrong", "me:s3cr3t"), "Authentication failed"),
        ] {
            assert!(!fails(repository.resolve(None), message).contains("s3cr3t"));
        }
    });
}

#[cfg(unix)]
#[test]
fn no_hook_runs() {
    isolated(|world| {
        world.publish("1");
        let mark = format!("touch '{}'", world.path("ran").display());
        let hook = world.script("template/hooks/reference-transaction", &mark);
        let template = world.path("../template").display().to_string();
        world.configure(&format!("[init]\ntemplateDir = {template}"));
        world.open(&world.url()).resolve(None).unwrap();
        assert!(!world.cache().join("hooks").exists());

        std::fs::create_dir(world.cache().join("hooks")).unwrap();
        std::fs::copy(hook, world.cache().join("hooks/reference-transaction")).unwrap();
        world.publish("2");
        world.open(&world.url()).resolve(None).unwrap();
        world.configure(&format!("[core]\nhooksPath = {template}/hooks"));
        world.publish("3");
        world.open(&world.url()).resolve(None).unwrap();

        world.configure("[protocol]\nallow = always\n[url \"ext::touch \"]\ninsteadOf = run:");
        let url = format!("run:{}", world.path("ran").display());
        let cache = world.cache();
        fails(world.open(&url).resolve(None), "transport 'ext' not allowed");
        assert!(!world.exists("ran"));

        // Plain git does run the hook.
        let mut git = world.program("git");
        git.arg("-C").arg(cache).args(["update-ref", "-d", "refs/heads/none"]).output().unwrap();
        assert!(world.exists("ran"));
    });
}
