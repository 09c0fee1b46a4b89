//! Commands under "Library and projects".

super::groups::commands! {}
