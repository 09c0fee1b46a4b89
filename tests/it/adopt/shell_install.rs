//! Taking over from the shell-script `SkillFoundry`.

use crate::support::{Sandbox, skill};

const STOCK: [&str; 5] = [
    ".agents/skills/coder/SKILL.md",
    ".agents/skills/forge/SKILL.md",
    ".claude/commands/coder.md",
    ".claude/commands/tester.md",
    ".cursor/rules/coder.md",
];
const IGNORES: &str = "target/\n# >>> SkillFoundry Framework (managed)\nmemory_bank/\n.skillfoundry/\n# <<< SkillFoundry Framework\n";

fn installed(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for (file, folder) in STOCK.iter().flat_map(|file| [(file, ""), (file, "../framework/")]) {
        sandbox.write(&format!("{folder}{file}"), skill("stock") + file);
    }
    for folder in [".agents", ".claude", ".cursor"] {
        sandbox.write(&format!("{folder}/.framework-version"), "5.16.0\n");
    }
    sandbox.write(".skillfoundry/config.toml", format!("[framework]\nsource = '{source}'\n"));
    sandbox.write(".skillfoundry/logs/private.log", "Private.\n");
    sandbox.write("memory_bank/knowledge/facts.jsonl", "{}\n");
    sandbox.write(".gitignore", IGNORES);
    sandbox.commit(".");
    sandbox
}

#[test]
fn stock_files_give_way_to_the_pack_and_all_else_stays() {
    let sandbox = installed("../framework");
    sandbox.commit("../framework");
    sandbox.write("../framework/.cursor/rules/coder.md", "A later release.\n");
    sandbox.edit(".claude/commands/tester.md", "Step 1 ", "Mine ");
    sandbox.write(".agents/skills/coder/notes.md", "Mine.\n");
    let before = sandbox.snapshot(".");
    sandbox
        .run("adopt")
        .ok()
        .says("3 stock skills")
        .says("`.agents/skills/coder`, `.claude/commands/tester.md`");
    assert_eq!(STOCK.map(|file| sandbox.exists(file)), [true, true, false, true, false]);
    assert!(
        sandbox.read(STOCK[1]).contains("name: forge") && sandbox.exists(".claude/skills/forge")
    );

    let seen = sandbox.git("status --porcelain -uall");
    assert!(
        seen.contains(".skillfoundry/baseline/skill-forge") && seen.contains("skillfoundry.lock")
    );
    assert!(
        !["private.log", "config.toml", "memory_bank", "/local/"]
            .iter()
            .any(|it| seen.contains(it)),
        "{seen}"
    );
    sandbox.run_changing_nothing("sync --check").ok();
    sandbox.run("undo").ok();
    assert!(sandbox.snapshot(".") == before);
}

#[test]
fn without_a_checkout_outside_the_project_nothing_is_stock() {
    for source in ["../absent", "."] {
        let sandbox = installed(source);
        sandbox.run("adopt").ok().says("no file can be shown to be stock");
        assert!(STOCK.iter().all(|file| sandbox.read(file).contains("name: stock")));
    }
}

#[test]
fn git_sees_each_kind_of_item_that_the_project_writes_afterwards() {
    let sandbox = installed("../framework");
    sandbox.run("adopt").ok();
    for kind in ["skill", "agent", "rule", "hook", "mcp"] {
        sandbox.run(&format!("new {kind} own-{kind}")).ok();
    }
    sandbox.write(".skillfoundry/files/pack/notes.md", "Shared.\n");
    let ignored = sandbox.git("ls-files --others --ignored --exclude-standard .skillfoundry");
    let ignored: Vec<&str> = ignored.lines().filter(|path| !path.contains("/local/")).collect();
    assert_eq!(ignored, [".skillfoundry/config.toml", ".skillfoundry/logs/private.log"]);
}
