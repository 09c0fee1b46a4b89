//! What each page shows.

use super::*;
use crate::support::project::{CLAUDE, CONTRACT, UPSTREAM};
use crate::support::skill;

#[test]
fn an_empty_page_says_which_command_fills_it() {
    let sandbox = Sandbox::new();
    let dashboard = Dashboard::start(&sandbox);
    for (address, command) in [
        ("/", "projects scan"),
        ("/library", "init"),
        ("/review", "update --all"),
        ("/runs", "forge --idea"),
        ("/health", "hook install"),
        ("/health/map", "map"),
    ] {
        dashboard.get(address).has(&format!("skillfoundry {command}"));
    }
    dashboard.get("/library?layer=bundled&q=review").has("review-diff");
    dashboard.get("/library/item?item=agent:reviewer").has("not installed");
}

#[test]
fn a_broken_or_gone_project_is_one_row() {
    let sandbox = Sandbox::installed("claude");
    sandbox.commit(".");
    for name in ["broken", "gone"] {
        sandbox.write(&format!("../{name}/README.md"), "");
        sandbox.run(&format!("-C ../{name} init --bare -p codex")).ok();
    }
    sandbox.write("../broken/skillfoundry.toml", "platforms = [");
    sandbox.delete("../gone");
    sandbox.edit(CLAUDE, "\n---\n", "\n---\nMine.\n");
    sandbox.write("../pack/skills/new/SKILL.md", skill("new"));
    let dashboard = Dashboard::start(&sandbox);
    let page = dashboard.get("/").has("projects prune").has("1 edited").has(">main<");
    assert_eq!(page.all(r#"(class="problem")"#).len(), 2);
    assert_eq!(page.all(r#"class="pin">(\w+)"#), ["pack"]);
    let broken = &page.all(r#"href="([^"]*)">broken<"#)[0];
    dashboard.fetch(broken).is(422).has(">skillfoundry.toml:").has("Back to projects");
    dashboard.get("/review").has("broken");
    dashboard.get("/runs");
}

#[test]
fn the_library_is_searched_and_paged_and_says_what_hosts_leave_out() {
    let sandbox = Sandbox::bare("claude,codex,pi");
    sandbox.write_pack();
    for number in 10..70 {
        sandbox.write(&format!("../pack/skills/k{number}/SKILL.md"), skill(&format!("k{number}")));
    }
    sandbox.write("../pack/hooks/guard.json", super::review::hook("echo v1"));
    sandbox.edit(UPSTREAM, "\n---\n", "\n---\nAbout zebras. See [this](missing.md).\n");
    sandbox.run("add ../pack").ok();
    sandbox.run("add ../pack --hook guard").ok();
    let dashboard = Dashboard::start(&sandbox);
    let names = |query: &str| dashboard.get(&format!("/library?{query}")).all(r"item=\w+:([\w-]+)");
    assert_eq!(names("").len(), 50);
    assert_eq!(names("page=2").len(), 14);
    assert_eq!(names("page=999"), names("page=2"));
    assert_eq!(names("q=zebra"), ["s"]);
    assert_eq!(names("q=uar"), ["guard"]);
    assert_eq!(names("q=%3F"), [""; 0]);
    let hook = dashboard.get("/library?kind=hook").has("Pi, there is no place for it");
    assert_eq!(hook.all(r"<span>([a-z]+)</span>"), ["claude", "codex"]);
    dashboard.get("/library/item?item=skill:s").has("<code>missing.md</code>");
}

#[test]
fn a_source_of_both_layers_is_one_pin() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write_pack();
    sandbox.commit("../pack");
    sandbox.commit(".");
    let url = sandbox.url("../pack");
    sandbox.run(&format!("add -y {url} --agent a")).ok();
    sandbox.run(&format!("add -y {url} --skill s --local")).ok();
    sandbox.edit(UPSTREAM, "Step 3 ", "New ");
    sandbox.edit(CONTRACT, "Step 3 ", "New ");
    sandbox.commit("../pack");
    let dashboard = Dashboard::start(&sandbox);
    let page = dashboard.submit(&dashboard.get("/").form("Fetch all"));
    assert_eq!(page.all(r#"class="pin">(\w+)"#), ["pack"]);
}

#[test]
fn an_edited_skill_is_described_as_the_user_has_it() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.write(CLAUDE, "---\nname: s\ndescription: Use it my way.\n---\nTwelve bytes\n");
    let dashboard = Dashboard::start(&sandbox);
    dashboard.get("/library").has("Use it my way.");
    dashboard.get("/library/item?item=skill:s").has("4 always, 3 loaded");
}

#[test]
fn untrusted_text_stays_text() {
    const MARKUP: &str = "<img src=x onerror=alert(1)>";
    let sandbox = Sandbox::installed("claude");
    let text =
        format!("\n---\n{MARKUP} [a](javascript:alert(1)) ![b](//site.invalid/b) \u{202e}\n");
    sandbox.edit(CLAUDE, "\n---\n", &text);
    sandbox.edit(UPSTREAM, "\n---\n", "\n---\nTheirs.\n");
    let dashboard = Dashboard::start(&sandbox);
    let query = format!("&item=skill:s&q={}", utf8_percent_encode(MARKUP, NON_ALPHANUMERIC));
    for path in ["/library/item", "/review", "/library"] {
        let page = dashboard.view(path, &query).has("&lt;img").lacks(MARKUP);
        let addresses = page.all(r#"(?:href|src)="([^"]*)""#);
        assert!(addresses.iter().all(|it| it.starts_with(['/', '#']) && !it.starts_with("//")));
    }
    dashboard.view("/library/item", &query).has(r"\u{202e}").lacks("\u{202e}");
}

#[test]
fn health_shows_the_gate_and_what_a_change_reaches() {
    let sandbox = Sandbox::bare("claude");
    add_stories(&sandbox);
    sandbox.edit("src/add.py", "a + b", "b + a");
    sandbox.run("gate");
    let dashboard = Dashboard::start(&sandbox);
    dashboard.get("/health").has("class=\"chart\"").lacks("The gate has not run");
    let map = dashboard.get("/health/map?q=add").has("def add(a, b)");
    assert_eq!(map.all(r"(?s)Imported by.*?>(src[^<]*)<"), ["src/main.py"]);
    dashboard.get("/health/map?since=--output%3Dx").has("knows no commit");
}
