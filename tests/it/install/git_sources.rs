use crate::support::git_server::Server;
use crate::support::project::{CLAUDE, UPSTREAM};
use crate::support::{Sandbox, skill};

fn with_repository() -> (Sandbox, String) {
    let sandbox = Sandbox::bare("claude,codex");
    sandbox.write_pack();
    sandbox.write("../pack/skills/s/logo.png", b"\x89PNG\0one");
    sandbox.commit("../pack");
    let url = sandbox.url("../pack");
    (sandbox, url)
}

fn head(sandbox: &Sandbox) -> String {
    sandbox.git("-C ../pack rev-parse HEAD").trim().to_owned()
}

#[test]
fn an_entry_moves_to_a_new_commit_only_with_its_item() {
    let (sandbox, url) = with_repository();
    sandbox.run(&format!("add {url}")).ok();
    let first = head(&sandbox);
    sandbox.edit(UPSTREAM, "Step 3 ", "Newer ");
    sandbox.commit("../pack");
    sandbox.run_changing_nothing("update --offline").ok();
    sandbox.run("update").ok();
    let lock = sandbox.read("skillfoundry.lock");
    assert_eq!((lock.matches(&first).count(), lock.matches(&head(&sandbox)).count()), (2, 1));
    assert!(!lock.contains(sandbox.root.to_str().unwrap()));
}

#[test]
fn a_fresh_clone_restores_exactly_what_is_locked() {
    let (sandbox, _) = with_repository();
    let server = Server::daemon(&sandbox);
    sandbox.write(".gitignore", ".claude/\n.agents/\n");
    sandbox.run(&format!("add {}", server.url("pack"))).ok();
    sandbox.commit(".");
    sandbox.write("../pack/skills/s/logo.png", b"\x89PNG\0two");
    sandbox.commit("../pack");
    sandbox.git("clone -q . ../clone");
    sandbox.delete("../home/.cache");
    sandbox.run("-C ../clone sync --offline").exits(1).says("skills/s/logo.png` is missing");
    sandbox.run("-C ../clone sync").ok();
    assert_eq!(sandbox.snapshot("../clone"), sandbox.snapshot("."));
}

#[test]
fn a_commit_or_a_branch_with_a_slash_can_be_followed() {
    let (sandbox, url) = with_repository();
    let old = head(&sandbox);
    sandbox.git("-C ../pack checkout -q -b fix/login");
    sandbox.edit(UPSTREAM, "Step 3 ", "Branch ");
    sandbox.commit("../pack");
    sandbox.run(&format!("add {url}#{old}")).ok();
    sandbox.run_changing_nothing("update").ok();
    assert_eq!(sandbox.read(CLAUDE), skill("s"));
    sandbox.run("add pack --ref fix/login").ok();
    assert!(sandbox.read(CLAUDE).contains("Branch "));
}

#[test]
fn forge_urls_shorthand_and_ssh_reach_the_manifest_as_typed() {
    let (sandbox, url) = with_repository();
    sandbox.git("-C ../pack branch fix/login");
    sandbox.git("-C ../pack tag v1");
    for remote in [
        "https://github.com/team/kit.git",
        "https://github.com/team/kit",
        "ssh://git@git.example:2222/team/kit.git",
    ] {
        sandbox.git(&format!("config --global --add url.{url}.insteadOf {remote}"));
    }
    let cases = [
        (
            "https://github.com/team/kit/tree/fix/login/skills/s",
            "ref = \"fix/login\"\npath = \"skills/s\"",
        ),
        ("team/kit@s", "skills = [\"s\"]"),
        (
            "ssh://git@git.example:2222/team/kit.git#v1",
            "git = \"ssh://git@git.example:2222/team/kit.git\"\nref = \"v1\"",
        ),
    ];
    for (typed, stored) in cases {
        sandbox.run(&format!("add {typed}")).ok();
        assert!(
            sandbox.read("skillfoundry.toml").contains(stored),
            "{}",
            sandbox.read("skillfoundry.toml")
        );
        assert_eq!(sandbox.snapshot(".claude/skills/s"), sandbox.snapshot("../pack/skills/s"));
        sandbox.run_changing_nothing("update").ok();
        sandbox.run("remove kit").ok();
    }
}

#[test]
fn the_baseline_outlives_a_rewritten_history() {
    let (sandbox, url) = with_repository();
    sandbox.run(&format!("add {url}")).ok();
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.edit(UPSTREAM, "Step 20 ", "Theirs ");
    sandbox.delete("../pack/.git");
    sandbox.commit("../pack");
    sandbox.delete("../home/.cache");
    sandbox.run("update").ok();
    sandbox.both_have(&["Mine ", "Theirs "]);
}

#[test]
fn a_lost_baseline_is_fetched_again_from_the_locked_commit() {
    let (sandbox, url) = with_repository();
    sandbox.run(&format!("add {url}")).ok();
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.run("sync").ok();
    sandbox.edit(UPSTREAM, "Step 20 ", "Theirs ");
    sandbox.commit("../pack");
    sandbox.delete(".skillfoundry");
    sandbox.run("update").ok();
    sandbox.both_have(&["Mine ", "Theirs "]);
}

#[test]
fn filters_never_run_and_a_pointer_file_is_named() {
    let (sandbox, url) = with_repository();
    sandbox.write(
        "../pack/skills/s/model.bin",
        "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
    );
    sandbox.write("../pack/.gitattributes", "*.bin filter=lfs\n");
    let deep = format!("{}file.md", "a-long-folder-name/".repeat(12));
    sandbox.write(&format!("../pack/skills/s/{deep}"), "Deep.\n");
    sandbox.git("config --global core.longpaths true");
    sandbox.commit("../pack");
    sandbox.git("config --global filter.lfs.smudge no-such-program");
    sandbox.git("config --global filter.lfs.required true");
    sandbox.run(&format!("add {url}")).ok().says("`skills/s/model.bin` is a Git LFS pointer");
    assert_eq!(sandbox.read(&format!(".claude/skills/s/{deep}")), "Deep.\n");
}

#[test]
fn a_private_repository_fails_promptly_and_no_credential_is_kept() {
    let (sandbox, _) = with_repository();
    let server = Server::http(&sandbox);
    sandbox.run_changing_nothing(&format!("add {}", server.url("pack"))).exits(2).says("Username");
    let with_token = server.url("pack").replace("://", "://me:hunter2@");
    sandbox.run_changing_nothing(&format!("add {with_token}")).exits(2).never_says("hunter2");
    sandbox.write(
        "skillfoundry.toml",
        format!("platforms = [\"claude\"]\n[sources.x]\ngit = \"{with_token}\"\n"),
    );
    sandbox.run("update --json").exits(1).never_says("hunter2");
    let stored =
        sandbox.snapshot("../home").into_values().chain([sandbox.read("skillfoundry.lock").into()]);
    assert!(!stored.into_iter().any(|bytes| String::from_utf8_lossy(&bytes).contains("hunter2")));
}
