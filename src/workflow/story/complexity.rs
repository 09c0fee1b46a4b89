//! How hard a story is, which tells `forge` the model and the reviews that it needs.

use serde::{Deserialize, Serialize};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Complexity {
    Bug,
    Low,
    Medium,
    Complex,
}
