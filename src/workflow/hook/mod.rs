//! What hosts and git call. A hook only asks for the gate's evidence, and runs none of its commands.

pub(crate) mod adapter;
pub(crate) mod caller;
pub(crate) mod loaded;
pub(crate) mod pre_commit;
pub(crate) mod stop;
