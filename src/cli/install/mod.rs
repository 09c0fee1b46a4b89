//! Commands under "Install and update".

super::groups::commands! {}
