//! Commands under "Serve agents".

mod mcp;
mod proposals;

super::groups::commands! {
    Mcp => mcp,
    Proposals => proposals,
}
