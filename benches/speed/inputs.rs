//! Generated packs, which are the same on every run.

use serde_json::json;

use super::workbench::Workbench;

/// About `bytes` of sentences, a paragraph a line.
pub(crate) fn prose(seed: usize, bytes: usize) -> String {
    const WORDS: &str = "check the config before each deploy and read every log that one worker writes while \
        tests cover its queue cache schema index route token budget limit report branch review service";
    let words: Vec<&str> = WORDS.split_whitespace().collect();
    let (mut state, mut text) = (seed as u64 + 1, String::new());
    while text.len() < bytes {
        text += "We ";
        for place in 1..=24 {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            text += words[(state >> 33) as usize % words.len()];
            text +=
                [" ", ". Then ", ".\n\n"][usize::from(place % 12 == 0) + usize::from(place == 24)];
        }
    }
    text
}

pub(crate) fn document(name: &str, seed: usize, keys: &str, bytes: usize) -> String {
    let topic = prose(seed + (1 << 20), 1).trim().replace('.', ",");
    format!(
        "---\nname: {name}\ndescription: Use when you {topic} for {name}\n{keys}---\n\n{}",
        prose(seed, bytes)
    )
}

/// Each has three files, of 6 KB in all.
pub(crate) fn skills(bench: &Workbench, pack: &str, count: usize) {
    for number in 0..count {
        let (name, folder) = (format!("skill-{number}"), format!("{pack}/skills/skill-{number}"));
        bench.write(&format!("{folder}/SKILL.md"), document(&name, number, "", 3500));
        bench.write(&format!("{folder}/references/guide.md"), prose(number + count, 2000));
        bench.write(
            &format!("{folder}/scripts/run.sh"),
            format!("#!/bin/sh\n{}", format!("echo {name}\n").repeat(20)),
        );
    }
}

pub(crate) fn agents(bench: &Workbench, pack: &str, count: usize) {
    for number in 0..count {
        let contract =
            document(&format!("agent-{number}"), number, "tools: [read, search]\n", 5000);
        bench.write(&format!("{pack}/agents/agent-{number}.md"), contract);
    }
}

/// `count` rules and a fifth as many servers. Every other rule has a scope, under `scope_key`.
pub(crate) fn rules_and_servers(bench: &Workbench, pack: &str, count: usize, scope_key: &str) {
    for number in 0..count {
        let scope =
            if number % 2 == 0 { String::new() } else { format!("{scope_key}: ['src/**']\n") };
        let rule = format!("---\ndescription: Rule {number}\n{scope}---\n{}", prose(number, 3));
        bench.write(&format!("{pack}/rules/rule-{number}.md"), rule);
    }
    let server = json!({ "command": "serve", "env": { "TOKEN": "${TOKEN}" } });
    let servers: serde_json::Map<_, _> =
        (0..count / 5).map(|number| (format!("server-{number}"), server.clone())).collect();
    bench.write(&format!("{pack}/mcp.json"), json!({ "mcpServers": servers }).to_string());
}

/// Adds a line to every `step`th of the first `count` skills.
pub(crate) fn change_skills(bench: &Workbench, pack: &str, count: usize, step: usize, line: &str) {
    for number in (0..count).step_by(step) {
        let path = format!("{pack}/skills/skill-{number}/SKILL.md");
        bench.write(&path, format!("{}{line}\n", bench.read(&path)));
    }
}
