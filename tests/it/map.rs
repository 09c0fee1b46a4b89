//! `map`, `map query` and `map impact`.

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

const FILES: &[(&str, &str)] = &[
    ("pyproject.toml", ""),
    ("src/shop/__init__.py", "from .money import cents\n"),
    (
        "src/shop/money.py",
        "def cents(amount):\n    return amount * 100\n\ndef rare(): ...\ndef _hidden(): ...\n",
    ),
    (
        "src/shop/cart.py",
        "import os\nfrom . import money\n\ndef total():\n    return money.cents(1)\n",
    ),
    ("src/shop/web.py", "from shop.cart import total\n# cents\n"),
    ("tests/test_money.py", "from shop import cents\n\ndef test_a():\n    assert cents(1)\n"),
    ("tests/test_other.py", "import shop.money\ndef cents(): ...\n"),
    (
        "web/tsconfig.json",
        "{ // Aliases\n\"compilerOptions\": { \"paths\": { \"@/*\": [\"./src/*\"] } } }",
    ),
    ("web/src/app.tsx", "import './a.js';\nimport '@/b';\nimport '@s/ui';\nimport 'react';\n"),
    ("web/src/a.ts", ""),
    ("web/src/b/index.ts", ""),
    ("ui/package.json", r#"{"name": "@s/ui", "main": "dist/index.js"}"#),
    ("ui/src/index.js", ""),
    ("core/Cargo.toml", "[package]\nname = 'my-core'\n"),
    ("core/src/lib.rs", "pub mod a;\nmod b;\n"),
    ("core/src/a.rs", "mod deep;\n"),
    ("core/src/a/deep.rs", "use crate::b::B;\nmod tests { use super::super::*; }\n"),
    ("core/src/b/mod.rs", "pub struct B;\n"),
    ("core/tests/it.rs", "fn f() { my_core::a::g(); }\n"),
    ("go/go.mod", "module example.com/x\n"),
    ("go/main.go", "package main\nimport (\"fmt\"; \"example.com/x/p\")\n"),
    ("go/p/p.go", "package p\n"),
    ("j/src/main/java/a/A.java", "package a;\nimport b.*;\npublic class A { B b; }\n"),
    ("j/src/main/java/b/B.java", "package b;\npublic class B {}\n"),
    ("j/src/main/java/b/Unused.java", "package b;\nclass Unused {}\n"),
    ("j/src/test/java/a/ATest.java", "package a;\nclass ATest { A a; }\n"),
];

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in FILES {
        sandbox.write(path, text);
    }
    sandbox.commit(".");
    sandbox
}

fn json(sandbox: &Sandbox, args: &str) -> Value {
    sandbox.run(&format!("map {args} --json")).ok().json()
}

#[test]
fn each_languages_imports_lead_to_files() {
    let sandbox = project();
    for (file, imports) in [
        ("cart.py", json!(["src/shop/money.py"])),
        ("web.py", json!(["src/shop/cart.py"])),
        ("app.tsx", json!(["ui/src/index.js", "web/src/a.ts", "web/src/b/index.ts"])),
        ("deep.rs", json!(["core/src/a.rs", "core/src/b/mod.rs"])),
        ("it.rs", json!(["core/src/a.rs"])),
        ("main.go", json!(["go/p/"])),
        ("A.java", json!(["j/src/main/java/b/B.java"])),
    ] {
        assert_eq!(
            json(&sandbox, &format!("query {file}"))["files"][0]["imports"],
            imports,
            "{file}"
        );
    }
    assert_eq!(
        json(&sandbox, "query A.java")["files"][0]["users"],
        json!(["j/src/test/java/a/ATest.java"])
    );
}

#[test]
fn the_most_used_symbols_come_first_and_the_budget_holds() {
    let sandbox = project();
    let whole = sandbox.run("map").ok().says("def rare()").never_says("_hidden").stdout;
    assert!(whole.contains("\nsrc/shop/money.py\n  1: def cents(amount) (used in 3)\n"), "{whole}");
    let short =
        sandbox.run("map --tokens 50").ok().says("cents").says("more public symbols").stdout;
    assert!(short.len() <= 200, "{short}");
}

#[test]
fn a_query_gives_the_definition_and_its_users() {
    let sandbox = project();
    assert_eq!(
        sandbox.run("map query money.cents").ok().stdout,
        "src/shop/money.py:1: def cents(amount)\nUsed in:\n  src/shop/__init__.py:1\n  src/shop/cart.py:5\n  tests/test_money.py:1,4\n"
    );
    sandbox.write("js/lib.js", "exports.parse = parse;\nfunction parse() {}\n");
    sandbox.write("js/index.js", "module.exports = require('./lib');\n");
    sandbox.write("js/app.js", "require('./').parse();\n");
    assert_eq!(sandbox.run("map query parse").ok().stdout.matches("js/app.js:1").count(), 1);
    sandbox.run("map query centz").exits(1).says("did you mean `cents`");
}

#[test]
fn impact_follows_imports_to_tests_even_from_a_deleted_file() {
    let sandbox = project();
    sandbox.run("map impact").ok().says("No file has changed");
    sandbox.delete("src/shop/money.py");
    sandbox.write("notes.md", "");
    let impact = json(&sandbox, "impact");
    assert_eq!(impact["importers"], json!(["src/shop/__init__.py", "src/shop/cart.py"]));
    assert_eq!(impact["indirect"], json!(["src/shop/web.py"]));
    assert_eq!(impact["tests"], json!(["tests/test_other.py", "tests/test_money.py"]));
    assert_eq!(impact["unmapped"], json!(["notes.md"]));
}

#[test]
fn only_the_hosts_folders_of_this_project_are_left_out() {
    let sandbox = Sandbox::new();
    let files = ["skillfoundry.toml", "old.py", "lib/.claude/old.py", ".claude/skills/a/old.py"];
    for file in files {
        sandbox.write(&format!("app [1]/{file}"), "");
    }
    sandbox.write("outside.py", "");
    sandbox.commit(".");
    for file in
        ["old.py", "new.py", "lib/.claude/new.py", ".claude/skills/a/new.py", "../outside.py"]
    {
        sandbox.write(&format!("app [1]/{file}"), "def f(): ...\n");
    }
    let mut command = sandbox.command(&["-C", "app [1]", "map", "impact", "--json"]);
    let impact = Run::of(&mut command).ok().json();
    assert_eq!(impact["changed"], json!(["lib/.claude/new.py", "new.py", "old.py"]));
    assert_eq!(impact["unmapped"], json!([]));
}

#[test]
fn it_follows_edits_survives_a_bad_cache_and_names_what_it_cannot_read() {
    let sandbox = project();
    sandbox.run("map").ok();
    sandbox.edit("src/shop/money.py", "rare", "fresh");
    sandbox.write("a.py", b"\xff\xfed\0");
    sandbox.write("b.py", "def good(): ...\ndef (:\n");
    sandbox.write("c.rb", "");
    sandbox.run("map").ok().says("def fresh()").says("def good()").says("a.py (not UTF-8)");
    for name in sandbox.snapshot("../home/.cache/skillfoundry/map").keys() {
        sandbox.write(&format!("../home/.cache/skillfoundry/map/{name}"), "{");
    }
    let reasons = json!([
        { "path": "a.py", "reason": "not-text" },
        { "path": "b.py", "reason": "syntax" },
        { "path": "c.rb", "reason": "language" },
    ]);
    assert_eq!(json(&sandbox, "")["unread"], reasons);
    assert!(!sandbox.exists(".skillfoundry"));
}

#[test]
fn the_server_and_the_brief_have_the_map() {
    let sandbox = project();
    let mut client = crate::mcp::Client::start(&sandbox);
    assert!(client.call("map", json!({}))["map"].as_str().unwrap().contains("def cents"));
    assert_eq!(client.call("map", json!({ "query": "total" }))["symbols"][0]["line"], 4);

    sandbox.write(crate::planning::PRD_PATH, crate::planning::PRD);
    sandbox.run("story new calc Double --ac AC-1 --file src/shop/cart.py --verify make").ok();
    let brief = sandbox.run("story claim").ok().stdout;
    assert!(brief.find("def total()").unwrap() < brief.find("def cents(").unwrap(), "{brief}");
}
