//! The gate that judges a change.
