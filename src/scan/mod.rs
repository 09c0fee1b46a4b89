//! Reading free text: finding secrets in it, and ranking it against a query.

pub mod rank;
pub mod secrets;
