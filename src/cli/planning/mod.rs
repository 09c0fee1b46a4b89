//! Commands under "Plan and remember".

super::groups::commands! {}
