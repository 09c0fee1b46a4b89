//! Stories and their leases.
