//! PRDs, stories and memory.

#[cfg(unix)]
mod done;
mod memory;
mod memory_sync;
mod prd;
#[cfg(unix)]
mod proof;
mod queue;

use crate::support::{Run, Sandbox};

pub(crate) const PRD_PATH: &str = "genesis/2027-01-02-calc.md";
pub(crate) const PRD: &str = "---
title: Calculator
---

## Problem

Sums are done by hand.

## Requirements

- FR-1: Double a number.
- FR-2: Halve a number.

## Acceptance criteria

- AC-1 (FR-1): twice 2 gives 4.
- AC-2 (FR-2): half of 4 gives 2.

## Out of scope

- Fractions.
";

fn run(sandbox: &Sandbox, args: &[&str]) -> Run {
    Run::of(&mut sandbox.command(args))
}

/// Adds a story with one criterion to the PRD above.
fn story(sandbox: &Sandbox, title: &str, flags: &[&str]) -> Run {
    let verify: &[&str] =
        if flags.contains(&"--verify") { &[] } else { &["--verify", "sh tests/run.sh"] };
    let fixed = ["story", "new", "calc", title, "--criterion", "twice 2 gives 4"];
    run(sandbox, &[&fixed, verify, flags].concat())
}

/// The story's id and the flag with its token, as `done` and `fail` take them.
#[track_caller]
fn claim(sandbox: &Sandbox, args: &str) -> String {
    let json = sandbox.run(&format!("story claim --json {args}")).ok().json();
    format!("{} --token {}", json["story"]["id"].as_str().unwrap(), json["token"].as_str().unwrap())
}

/// Each story's status, with `ready` for one that can be claimed.
fn statuses(sandbox: &Sandbox, args: &str) -> String {
    let json = sandbox.run(&format!("story list --json {args}")).json();
    let status = |row: &serde_json::Value| {
        if row["ready"] == true { "ready" } else { row["status"].as_str().unwrap() }.to_owned()
    };
    json["stories"].as_array().unwrap().iter().map(status).collect::<Vec<_>>().join(" ")
}

/// Moves every lease's end into the past.
fn expire_leases(sandbox: &Sandbox) {
    let ledger = sandbox.read(".skillfoundry/workflow/stories.json");
    sandbox.write(
        ".skillfoundry/workflow/stories.json",
        ledger.replace("\"expires\": \"2", "\"expires\": \"1"),
    );
}
