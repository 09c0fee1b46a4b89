//! Commands under "Write skills and agents".

super::groups::commands! {}
