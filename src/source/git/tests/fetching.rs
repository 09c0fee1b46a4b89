//! Turning refs into commits, and what that costs.

use std::fs;

use super::world::{World, fails, isolated, isolated_with, noise, vars, version_at};
use crate::support::git_server::Server;

/// Commits whose `version.txt` counts from 1. Gives their ids, oldest first.
fn publish_many(world: &World, count: usize) -> Vec<String> {
    world.git("init -q ../kit");
    let commit = |number| {
        format!(
            "commit refs/heads/main\ncommitter t <t@example.invalid> {number} +0000\ndata 0\n\
             M 644 inline version.txt\ndata <<END\n{number}\nEND\n"
        )
    };
    world.upstream_fed("fast-import --quiet", &(1..=count).map(commit).collect::<String>());
    world.upstream("rev-list --reverse main").lines().map(str::to_owned).collect()
}

#[test]
fn branches_tags_and_commits_resolve() {
    isolated(|world| {
        let untagged = world.publish("untagged");
        let tagged = world.publish("tagged");
        world.upstream("tag -a v1 -m v1");
        world.upstream("tag both");
        let branch = world.publish("branch");
        for name in ["fix/login", "both", "café", "deadbeef"] {
            world.upstream(&format!("branch {name}"));
        }
        let head = world.publish("head");
        for (name, commit, version) in [
            (None, &head, "head"),
            (Some("fix/login"), &branch, "branch"),
            (Some("café"), &branch, "branch"),
            (Some("deadbeef"), &branch, "branch"),
            (Some("v1"), &tagged, "tagged"),
            (Some("both"), &tagged, "tagged"),
            (Some("refs/heads/both"), &branch, "branch"),
            (Some(&untagged[..]), &untagged, "untagged"),
            (Some(&untagged[..7]), &untagged, "untagged"),
            (Some(&untagged.to_uppercase()), &untagged, "untagged"),
        ] {
            for repository in [world.open(&world.url()), world.offline(&world.url())] {
                assert_eq!(&repository.resolve(name).unwrap(), commit, "{name:?}");
                assert_eq!(version_at(&repository, commit), version);
            }
            world.clear_cache();
        }
    });
}

#[test]
fn one_connection_brings_one_commit_of_a_long_history() {
    isolated(|world| {
        let commits = publish_many(world, 300);
        let server = Server::daemon(world);
        let url = server.url("kit");
        for connections in [1, 2] {
            let repository = world.open(&url);
            for _ in 0..2 {
                assert_eq!(repository.resolve(None).unwrap(), commits[299]);
                repository.ensure(&commits[299]).unwrap();
            }
            assert_eq!(server.connections(), connections);
            assert_eq!(world.in_cache("rev-list --all --count"), "1");
        }
        world.open(&url).ensure(&commits[299]).unwrap();
        assert_eq!(world.open(&url).resolve(Some(&commits[299])).unwrap(), commits[299]);
        assert_eq!(server.connections(), 2);

        world.open(&url).ensure(&commits[9]).unwrap();
        assert_eq!(version_at(&world.open(&url), &commits[9]), "10\n");
        assert_eq!(server.connections(), 3);
        assert_eq!(world.in_cache("rev-list --all --count"), "2");
    });
}

#[test]
fn an_update_downloads_only_what_changed() {
    isolated(|world| {
        world.write("../kit/large.bin", noise(300_000));
        world.publish("1");
        world.open(&world.url()).resolve(None).unwrap();
        world.publish("2");
        let third = world.publish("3");
        assert_eq!(world.open(&world.url()).resolve(None).unwrap(), third);
        let packs = fs::read_dir(world.cache().join("objects/pack")).unwrap();
        let bytes: u64 = packs.map(|pack| pack.unwrap().metadata().unwrap().len()).sum();
        assert!((300_000..400_000).contains(&bytes), "{bytes}");
    });
}

#[test]
fn a_server_that_gives_only_tips_is_deepened_step_by_step() {
    isolated(|world| {
        let commits = publish_many(world, 300);
        world.configure("[protocol]\nversion = 0");
        let repository = world.open(&world.url());
        repository.ensure(&commits[289]).unwrap();
        assert_eq!(world.in_cache("rev-list --all --count"), "100");
        repository.ensure(&commits[0]).unwrap();
        assert_eq!(version_at(&repository, &commits[0]), "1\n");
        fails(repository.ensure(&"1".repeat(40)), "has no commit");
    });
}

#[test]
fn a_commit_outlives_rewritten_history_and_gc() {
    isolated(|world| {
        let old = world.publish("old");
        world.open(&world.url()).resolve(Some("main")).unwrap();
        world.delete("../kit");
        let new = world.publish("new");
        assert_eq!(world.open(&world.url()).resolve(Some("main")).unwrap(), new);
        world.in_cache("gc -q --prune=now");
        let repository = world.offline(&world.url());
        repository.ensure(&old).unwrap();
        assert_eq!(version_at(&repository, &old), "old");
        assert_eq!(repository.resolve(Some("main")).unwrap(), new);
        world.clear_cache();
        fails(world.open(&world.url()).ensure(&old), "rewritten its history");
    });
}

#[test]
fn a_moved_tag_a_new_default_and_a_deleted_branch_are_noticed() {
    isolated(|world| {
        world.publish("1");
        world.upstream("tag v1");
        world.configure("[fetch]\nprune = true");
        let before = world.open(&world.url());
        for name in [None, Some("v1"), Some("main")] {
            before.resolve(name).unwrap();
        }
        world.upstream("branch -m main/next");
        let second = world.publish("2");
        world.upstream("tag -f v1");
        let after = world.open(&world.url());
        for name in [None, Some("v1"), Some("main/next")] {
            assert_eq!(after.resolve(name).unwrap(), second);
        }
        fails(after.resolve(Some("main")), "has no branch or tag `main`");
    });
}

#[test]
fn what_is_not_there_is_an_error() {
    isolated(|world| {
        let url = world.url();
        fails(world.open(&url).resolve(None), "does not appear to be a git repository");
        world.git("init -q ../kit");
        fails(world.open(&url).resolve(None), "is empty");
        world.publish("1");
        let blob = world.upstream("rev-parse HEAD:version.txt");
        world.upstream(&format!("tag key {blob}"));
        world.upstream("tag -a v1 -m v1");
        let repository = world.open(&url);
        fails(repository.resolve(Some("mian")), "did you mean `main`?");
        fails(repository.resolve(Some("abc1234")), "has no commit `abc1234`");
        fails(repository.resolve(Some("key")), "is not a commit");
        fails(repository.ensure(&blob), "is not a commit");
        for _ in 0..2 {
            fails(repository.ensure(&world.upstream("rev-parse v1")), "not the id of a commit");
        }
        world.delete("../kit");
        // The cached answer would be a false "up to date".
        fails(world.open(&url).resolve(Some("v1")), "cannot fetch");
    });
}

#[test]
fn an_ambiguous_short_id_is_refused() {
    isolated(|world| {
        let mut commits = publish_many(world, 1000);
        commits.sort();
        let pair = commits.windows(2).find(|pair| pair[0][..4] == pair[1][..4]).unwrap();
        // With one of the two in the cache, the id only looks unique.
        world.open(&world.url()).ensure(&pair[0]).unwrap();
        fails(world.open(&world.url()).resolve(Some(&pair[0][..4])), "give the full id");
    });
}

#[test]
fn offline_never_connects() {
    isolated(|world| {
        let first = world.publish("1");
        let server = Server::daemon(world);
        let url = server.url("kit");
        fails(world.offline(&url).resolve(None), "without `--offline`");
        assert!(!world.env.cache_folder().unwrap().exists());
        world.open(&url).resolve(None).unwrap();
        let second = world.publish("2");
        assert_eq!(world.offline(&url).resolve(None).unwrap(), first);
        fails(world.offline(&url).ensure(&second), "is not in the cache");
        fails(world.offline(&url).split_tree("fix/login/skills"), "is not in the cache");
        assert_eq!(server.connections(), 1);
    });
}

#[test]
fn a_tree_is_split_at_the_real_ref() {
    isolated(|world| {
        let commit = world.publish("1");
        world.upstream("branch fix/login");
        world.upstream("tag fix");
        for (tree, name, path) in [
            ("fix/login/skills", "fix/login", Some("skills")),
            ("fix/login", "fix/login", None),
            ("fix/logins/a b", "fix", Some("logins/a b")),
            ("main/skills/pdf/SKILL.md", "main", Some("skills/pdf")),
            ("main/SKILL.md", "main", None),
            ("refs/heads/main/skills", "refs/heads/main", Some("skills")),
            ("HEAD/skills", "HEAD", Some("skills")),
            (&format!("{commit}/skills"), &commit, Some("skills")),
            (&format!("{}/skills", &commit[..8]), &commit[..8], Some("skills")),
        ] {
            for repository in [world.open(&world.url()), world.offline(&world.url())] {
                let expected = (name.to_owned(), path.map(str::to_owned));
                assert_eq!(repository.split_tree(tree).unwrap(), expected);
                assert_eq!(repository.resolve(Some(name)).unwrap(), commit);
            }
        }
        fails(world.open(&world.url()).split_tree("mian/skills"), "did you mean `main`?");
    });
}

#[test]
fn unusual_repositories_and_servers_work() {
    isolated(|world| {
        let old = world.publish("old");
        let new = world.publish("new");
        world.git(&format!("clone -q --depth 1 {} ../shallow", world.url()));
        assert_eq!(
            world.open(&world.url().replace("/kit", "/shallow")).resolve(None).unwrap(),
            new
        );

        world.upstream("update-server-info");
        let server = Server::files(world);
        let repository = world.open(&server.url("kit/.git"));
        repository.ensure(&old).unwrap();
        assert_eq!(version_at(&repository, &repository.resolve(None).unwrap()), "new");
        fails(repository.ensure(&"1".repeat(40)), "has no commit");
    });
}

#[test]
fn sha256_repositories_work() {
    isolated(|world| {
        world.git("init -q --object-format=sha256 ../kit");
        let (old, new) = (world.publish("old"), world.publish("new"));
        assert_eq!(world.open(&world.url()).resolve(None).unwrap(), new);
        world.clear_cache();
        let repository = world.open(&world.url());
        repository.ensure(&old).unwrap();
        assert_eq!((old.len(), &*version_at(&repository, &old)), (64, "old"));

        world.upstream("update-server-info");
        let server = Server::files(world);
        assert_eq!(world.open(&server.url("kit/.git")).resolve(None).unwrap(), new);
    });
}

#[test]
fn a_stalled_server_times_out_once() {
    isolated_with(vars(&[("SKILLFOUNDRY_GIT_TIMEOUT", "1")]), |world| {
        for server in [Server::stalled("git"), Server::stalled("http")] {
            let repository = world.open(&server.url("kit"));
            fails(repository.resolve(None), "timed out");
            fails(repository.ensure(&"1".repeat(40)), "SKILLFOUNDRY_GIT_TIMEOUT");
            assert!(server.connections() <= 1);
        }
    });
}

#[test]
fn a_fetch_that_was_cut_off_or_killed_leaves_a_usable_cache() {
    isolated(|world| {
        let first = world.publish("1");
        let server = Server::cut_off(world, 200_000);
        let url = server.url("kit");
        world.open(&url).resolve(None).unwrap();
        world.write("../kit/large.bin", noise(400_000));
        let second = world.publish("2");
        let said = fails(world.open(&url).resolve(None), "early EOF");
        assert!(!said.contains("objects:"), "progress in: {said}");
        assert_eq!(world.offline(&url).resolve(None).unwrap(), first);
        fails(world.offline(&url).ensure(&second), "is not in the cache");

        // What `kill -9` leaves, at one moment or another.
        let seen = world.in_cache("for-each-ref --format=%(refname).lock refs/seen");
        let leftovers = ["shallow.lock", "objects/pack/tmp_pack_a", &seen];
        for path in leftovers {
            fs::write(world.cache().join(path), "").unwrap();
        }
        world.delete("../kit/large.bin");
        let third = world.publish("3");
        assert_eq!(world.open(&url).resolve(None).unwrap(), third);
        assert!(!leftovers.iter().any(|path| world.cache().join(path).exists()));
        world.in_cache("fsck");
    });
}

#[test]
fn a_commit_without_its_files_is_fetched_again() {
    isolated(|world| {
        world.publish("1");
        world.open(&world.url()).resolve(None).unwrap();
        let second = world.publish("2");
        let object = format!("objects/{}/{}", &second[..2], &second[2..]);
        fs::create_dir_all(world.cache().join(&object).parent().unwrap()).unwrap();
        fs::copy(world.path("../kit/.git").join(&object), world.cache().join(&object)).unwrap();
        fails(world.offline(&world.url()).ensure(&second), "is not in the cache");
        world.open(&world.url()).ensure(&second).unwrap();
        assert_eq!(version_at(&world.open(&world.url()), &second), "2");
    });
}

#[test]
fn a_cache_that_a_cleaner_has_emptied_fills_again() {
    isolated(|world| {
        let [other, first, second] = ["0", "1", "2"].map(|version| world.publish(version));
        for lost in ["objects", "refs", "shallow", "HEAD", "config"] {
            world.open(&world.url()).ensure(&other).unwrap();
            world.open(&world.url()).ensure(&first).unwrap();
            world.open(&world.url()).resolve(None).unwrap();
            let path = world.cache().join(lost);
            if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
            let repository = world.open(&world.url());
            assert_eq!(repository.resolve(None).as_ref(), Ok(&second), "{lost}");
            repository.ensure(&first).unwrap();
            assert_eq!(version_at(&repository, &first) + &version_at(&repository, &second), "12");
        }
    });
}

#[test]
fn writers_take_turns() {
    isolated(|world| {
        let commits = publish_many(world, 6);
        let shared = world.open(&world.url());
        std::thread::scope(|scope| {
            for (index, commit) in commits.iter().enumerate() {
                let (own, shared, head) = (world.open(&world.url()), &shared, &commits[5]);
                scope.spawn(move || {
                    own.ensure(commit).unwrap();
                    assert_eq!(&shared.resolve(None).unwrap(), head);
                    assert_eq!(version_at(&own, commit), format!("{}\n", index + 1));
                });
            }
        });
        world.in_cache("fsck");
    });
}
