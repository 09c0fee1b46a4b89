//! Many repositories that follow one tagged pack.

mod commit;
mod judging;
mod layers;
mod personal;
mod push;
mod republish;
mod versions;

use crate::support::Sandbox;
use crate::support::project::UPSTREAM;

/// Has `../pack`, released as `v1.0.0` to the bare repository `../pack.git`.
fn with_pack() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_pack();
    sandbox.commit("../pack");
    sandbox.git("-C ../pack tag -a v1.0.0 -m first");
    sandbox.git("clone -q --bare ../pack ../pack.git");
    sandbox
}

/// Changes one step of the skill `s`, and publishes that under a tag.
fn release(sandbox: &Sandbox, step: usize, tag: &str) {
    sandbox.edit(UPSTREAM, &format!("Step {step} "), &format!("New in {tag} "));
    sandbox.git("-C ../pack add -A");
    sandbox.git(&format!("-C ../pack commit -q -m Rewrite-step-{step}"));
    sandbox.git(&format!("-C ../pack tag -a {tag} -m release"));
    sandbox.git("-C ../pack push -q --tags ../pack.git main");
}

/// Sets a committed project up in `folder`. `follows` are the flags of its `add`.
fn follow(sandbox: &Sandbox, folder: &str, follows: &str) {
    sandbox.run(&format!("init {folder} --bare -p claude,codex")).ok();
    sandbox.run(&format!("-C {folder} add {} {follows}", sandbox.url("../pack.git"))).ok();
    sandbox.commit(folder);
}

fn following(follows: &str) -> Sandbox {
    let sandbox = with_pack();
    follow(&sandbox, ".", follows);
    sandbox
}
