use crate::base::error::Result;
use crate::cli::{Context, Exit};
use crate::dashboard::{DEFAULT_PORT, Server};

/// See every project, conflict and run in your browser
///
/// It serves on 127.0.0.1 until you press Ctrl-C, and prints its address on stdout. The token in
/// that address lets its holder change your projects, so keep it to yourself.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry dashboard\n  skillfoundry dashboard --port 0 --no-open"
)]
pub(crate) struct Args {
    /// The port to listen on; 0 takes any free one
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PORT)]
    port: u16,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let ui = context.ui;
    let server = Server::bind(args.port)?;
    if ui.json {
        ui.print_json(&serde_json::json!({ "url": server.address() }));
    } else {
        ui.out(server.address());
    }
    ui.check_stdout()?;
    ui.status("The dashboard is running; Ctrl-C stops it");
    if !args.no_open
        && let Err(error) = open::that_detached(server.single_use_address())
    {
        ui.warn(format!("cannot open a browser ({error}); open the address yourself"));
    }
    server.serve(&context.env, context.offline)?;
    Ok(Exit::Done)
}
