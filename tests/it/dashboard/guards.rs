//! Who gets in, and what a request may do.

use super::*;
use crate::support::project::{CLAUDE, UPSTREAM};

#[test]
fn every_request_needs_the_token_or_its_cookie() {
    let sandbox = Sandbox::new();
    let dashboard = Dashboard::start(&sandbox);
    let host = dashboard.host_header();
    let wrong_cookie = dashboard.cookie_header() + "0";
    for request in
        ["GET /", "GET /style.css", "GET /none", "GET /?token=", "GET /?token=0", "POST /fetch"]
    {
        dashboard.send(request, &[&host], "").is(401).lacks(&dashboard.token);
        dashboard.send(request, &[&host, &wrong_cookie], "").is(401);
    }
    let page = dashboard.send(&format!("GET /?token={}", dashboard.token), &[&host], "");
    let page = page.is(200).lacks(&dashboard.token);
    let (cookie, limits) = page.header("set-cookie").split_once("; ").unwrap();
    assert_eq!(limits, "Path=/; HttpOnly; SameSite=Strict");
    dashboard.send("GET /style.css", &[&host, &format!("Cookie: a=b; {cookie}")], "").is(200);
    assert_ne!(dashboard.token, Dashboard::start(&sandbox).token);

    let policy = page.header("content-security-policy");
    assert!(policy.starts_with("default-src 'none';") && !policy.contains("unsafe"), "{policy}");
}

#[test]
fn another_host_or_origin_is_refused() {
    let sandbox = Sandbox::installed("claude");
    let dashboard = Dashboard::start(&sandbox);
    let cookie = dashboard.cookie_header();
    let port = dashboard.host.split(':').nth(1).unwrap();
    for host in ["site.invalid:PORT", "127.0.0.1.site.invalid:PORT", "127.0.0.1:1", "127.0.0.1"] {
        let header = format!("Host: {}", host.replace("PORT", port));
        dashboard.send("GET /", &[&header, &cookie], "").is(403);
    }
    dashboard.send("GET /", &[&cookie], "").is(403);
    dashboard.send("GET /", &[&format!("Host: localhost:{port}"), &cookie], "").is(200);

    let undo = dashboard.view("/project", "").form("Undo");
    for origin in ["http://site.invalid", "http://127.0.0.1:1", "null"] {
        dashboard.post_with(&undo, &[&cookie, &format!("Origin: {origin}")]).is(403);
    }
    dashboard.post_with(&undo, &[&cookie]).is(403);
    dashboard.fetch(&undo.action).is(405);
    assert!(sandbox.exists(CLAUDE));
}

#[test]
fn an_oversized_request_is_refused() {
    let sandbox = Sandbox::new();
    let dashboard = Dashboard::start(&sandbox);
    dashboard.fetch(&format!("/library?q={}", "a".repeat(9000))).is(414);
    let request = format!("POST /fetch?token={}", dashboard.token);
    dashboard.send(&request, &[&dashboard.host_header(), "Content-Length: 2000000"], "").is(413);
}

#[test]
fn a_request_reads_only_what_a_page_lists() {
    let sandbox = Sandbox::installed("claude");
    sandbox.write("../secret.md", "THE-SECRET");
    #[cfg(unix)]
    sandbox.link(".claude/skills/s/link.md", sandbox.path("../secret.md"));
    let dashboard = Dashboard::start(&sandbox);
    dashboard.get("/library/item?item=skill:s&file=references/notes.md").has("First note.");
    let id = &dashboard.get("/").all(r"project=(\w+)")[0];
    for address in [
        "/library/item?item=skill:s&file=../../../../secret.md".to_owned(),
        "/library/item?item=skill:s&file=link.md".to_owned(),
        "/library/item?item=skill:../../..".to_owned(),
        "/project?project=..".to_owned(),
        "/../secret.md".to_owned(),
        format!("/runs/run?project={id}&run=../.."),
        format!("/runs/run?project={id}&prd=../secret.md"),
    ] {
        dashboard.fetch(&address).is(404).lacks("THE-SECRET");
    }
}

#[test]
fn looking_changes_nothing_and_takes_no_lock() {
    let sandbox = Sandbox::installed("claude,codex");
    add_stories(&sandbox);
    sandbox.edit(CLAUDE, "\n---\n", "\n---\nMine.\n");
    sandbox.edit(UPSTREAM, "\n---\n", "\n---\nTheirs.\n");
    sandbox.write("src/new.py", "import add\n");
    let _lock = skillfoundry::sys::file_lock::FileLock::acquire(
        &sandbox.path(".skillfoundry/local/write.lock"),
        || (),
    )
    .unwrap();
    let folders = [".", ".git", ".skillfoundry/local", ".skillfoundry/workflow", "../home/.local"];
    let state = || folders.map(|folder| sandbox.snapshot(folder));
    let before = state();
    let dashboard = Dashboard::start(&sandbox);
    for path in [
        "/project",
        "/update",
        "/library",
        "/review",
        "/runs",
        "/runs/run",
        "/health",
        "/health/map",
    ] {
        dashboard.view(path, "&prd=calc");
    }
    dashboard.view("/library/item", "&item=skill:s");
    assert!(before == state());
}

#[test]
fn a_busy_port_is_a_clear_error() {
    let sandbox = Sandbox::new();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let run = sandbox.run(&format!("dashboard --no-open --port {port}")).exits(2);
    assert_eq!(run.says(&format!("port {port} is already in use")).says("--port 0").stdout, "");
}

#[cfg(target_os = "linux")]
#[test]
fn the_browser_gets_an_address_that_works_once() {
    let sandbox = Sandbox::new();
    sandbox.write("../bin/xdg-open", "#!/bin/sh\necho \"$1\" >\"$HOME/opened\"\n");
    sandbox.set_mode("../bin/xdg-open", 0o755);
    let mut command = sandbox.command(&["dashboard", "--port", "0"]);
    let dashboard = Dashboard::from_command(command.env("PATH", sandbox.path("../bin")));
    let opened = (0..3000).find_map(|_| {
        std::thread::sleep(Duration::from_millis(10));
        let text = std::fs::read_to_string(sandbox.path("../home/opened")).ok()?;
        Some(text.strip_suffix('\n')?.split_once(&dashboard.host)?.1.to_owned())
    });
    let request = format!("GET {}", opened.unwrap());
    assert!(!request.contains(&dashboard.token));
    dashboard.send(&request, &[&dashboard.host_header()], "").is(200).header("set-cookie");
    dashboard.send(&request, &[&dashboard.host_header()], "").is(401);
}
