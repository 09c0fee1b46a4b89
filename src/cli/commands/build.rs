use std::path::PathBuf;
use std::time::Instant;

use crate::base::error::{Error, Result};
use crate::cli::driver::Preview;
use crate::cli::{Context, Exit, report};
use crate::engine::{Mode, trust};
use crate::model::platform::Scope;
use crate::ops::add::SourceArg;
use crate::ops::build;
use crate::state::installation::Installation;

/// Render a source for each host into a folder, with no manifest, lock or baseline
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry build . --out dist\n  skillfoundry build bundled --out dist --platform claude\n  skillfoundry build . --plugin --out ../my-plugin"
)]
pub(crate) struct Args {
    /// A folder, a git source as for `add`, or `bundled`
    source: String,
    /// Where the hosts' folders go
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// Hosts to render for
    #[arg(short, long, value_name = "PLATFORM", value_delimiter = ',', default_value = "all")]
    platform: Vec<String>,
    /// Write one plugin that each host's own plugin command installs
    #[arg(long, conflicts_with = "platform")]
    plugin: bool,
    /// Replace files that no earlier build wrote
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    preview: Preview,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    if context.global {
        return Err(Error::new("`build` writes only to `--out`").hint("leave out `--global`"));
    }
    let started = Instant::now();
    let writes = args.preview.mode() == Mode::Write;
    let out = Installation::at(&context.env.cwd.join(&args.out), Scope::Project)?;
    let sources = context.sources();
    if let Some(folder) = trust::named_folder(&context.env, &args.source, None) {
        sources.consent.allow(&folder);
    }
    let options = build::Options {
        source: SourceArg { source: args.source, ..SourceArg::default() },
        platforms: args.platform,
        as_plugin: args.plugin,
        force: args.force,
    };
    let built = build::plan(&context.env, &sources, &out, &options)?;
    if writes {
        built.apply(&out, || context.announce_wait())?;
    }
    let done = report::Done { was_applied: writes, history: None, took: started.elapsed() };
    report::review(context.ui, &built.plan);
    report::result(context.ui, &out, &built.plan, &done, &serde_json::Map::new());
    Ok(args.preview.exit(&built.plan))
}
