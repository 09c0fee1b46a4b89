//! Reading free text: finding secrets in it, and ranking it against a query.

pub(crate) mod rank;
pub(crate) mod secrets;
