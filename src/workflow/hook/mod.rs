//! What hosts and git call. Our own hooks only ask for the gate's evidence, and run none of its commands.

pub(crate) mod adapter;
pub(crate) mod caller;
pub(crate) mod installed;
pub(crate) mod loaded;
pub(crate) mod pre_commit;
mod run;
pub(crate) mod stop;
mod tool_call;
