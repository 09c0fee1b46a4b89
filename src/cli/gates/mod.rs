//! Commands under "Check a change".

super::groups::commands! {}
