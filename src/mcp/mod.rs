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
mod transport;
mod verify;

pub(crate) use server::serve;
