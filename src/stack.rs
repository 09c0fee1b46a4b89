//! Which languages and tools a project uses.
