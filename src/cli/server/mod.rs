//! Commands under "Serve agents".

super::groups::commands! {}
