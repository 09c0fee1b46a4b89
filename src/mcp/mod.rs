//! The MCP server: a thin front on `ops` and `workflow`, and the only asynchronous code.

mod changes;
mod library;
mod queue;
mod resources;
mod server;
mod tool;
mod verify;

pub(crate) use server::serve;

fn tools() -> Vec<tool::Tool> {
    [library::tools(), changes::tools(), queue::tools(), verify::tools()]
        .into_iter()
        .flatten()
        .collect()
}
