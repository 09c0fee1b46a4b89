//! What hosts and git call. A hook only asks for the gate's evidence, and runs none of its commands.

pub mod adapter;
pub mod caller;
pub mod loaded;
pub mod pre_commit;
pub mod stop;
