//! The MCP server: a thin front on `ops` and `workflow`, and the only asynchronous code.

#![expect(clippy::needless_pass_by_value, reason = "every tool owns its parsed arguments")]

mod changes;
mod library;
mod map;
mod next_step;
mod queue;
mod resources;
mod server;
mod tool;
mod verify;

pub(crate) use server::serve;

fn tools() -> Vec<tool::Tool> {
    let workflow = queue::tools().into_iter().chain(verify::tools()).chain([map::tool()]);
    let workflow = workflow.map(tool::Tool::needing_project);
    library::tools().into_iter().chain(changes::tools()).chain(workflow).collect()
}
