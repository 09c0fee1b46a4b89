//! Requirement documents.
