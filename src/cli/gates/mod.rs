//! Commands under "Check a change".

mod contract;
mod gate;
pub(super) mod hook;
pub(super) mod report;

super::groups::commands! {
    Gate => gate,
    Hook => hook,
}
