//! Commands under "Your edits".

super::groups::commands! {}
