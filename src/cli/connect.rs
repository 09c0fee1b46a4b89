//! What `hook` and `mcp` share: `install` and `remove`.

use super::driver::{Driver, Finished, Preview};
use super::ui::table;
use super::{Context, report};
use crate::base::error::{Error, Result};
use crate::engine::BuiltIn;
use crate::engine::{Mode, Workspace};
use crate::model::platform::Scope;
use crate::ops::connect;
use crate::release::OnPath;
use crate::state::installation::Installation;

pub(crate) fn switch(
    context: &Context,
    installation: &Installation,
    built_in: BuiltIn,
    enabled: bool,
    preview: Preview,
) -> Result<Finished> {
    let noun = if built_in == BuiltIn::Hooks { "hook" } else { "mcp" };
    let command = format!("{noun} {}", if enabled { "install" } else { "remove" });
    // Git's hook would then fail every commit, and the hosts' hooks would check nothing.
    let writes = enabled && preview.mode() == Mode::Write;
    if writes && OnPath::check(&context.env) == OnPath::OnlyUnderNpx {
        return Err(Error::new(
            "`skillfoundry` is on `PATH` only while npx runs, so no host could start it",
        )
        .hint(format!("run `npm install --global skillfoundry`, then `skillfoundry {command}`")));
    }
    let driver = Driver::open(context, installation, preview)?;
    let finished = driver
        .run(&command, |driver| connect::request(&driver.session.workspace, built_in, enabled))?;
    report::files(context.ui, installation, &finished.plan);
    if enabled && finished.was_applied && !context.ui.json {
        remaining_steps(context, &context.session(installation, Mode::Read)?.workspace, built_in)?;
    }
    Ok(finished)
}

fn remaining_steps(context: &Context, workspace: &Workspace, built_in: BuiltIn) -> Result<()> {
    let hosts = workspace.platforms.choose(&workspace.manifest.platforms)?;
    let step = |host: &crate::model::platform::Platform| match built_in.files(host) {
        [] => Some("has nowhere to put it".to_owned()),
        [file, ..] if workspace.installation.scope == Scope::Project => file.trust.clone(),
        _ => None,
    };
    let rows: Vec<_> = hosts
        .iter()
        .filter_map(|host| Some(vec![format!("  {}", host.name), step(host)?]))
        .collect();
    if !rows.is_empty() {
        context.ui.raw_status(&format!("Left for you to do:\n{}", table(&rows)));
    }
    warn_unless_on_path(context);
    Ok(())
}

/// For after a change that makes the hosts start this program.
pub(crate) fn warn_unless_on_path(context: &Context) {
    if let Some(remedy) = OnPath::check(&context.env).remedy() {
        context.ui.warn("`skillfoundry` is not on your `PATH`, where the hosts will look for it");
        context.ui.hint(remedy);
    }
}
