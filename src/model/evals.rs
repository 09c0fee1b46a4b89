//! A skill's test cases, in the formats that authors already use.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::base::error::{Error, Result};
use crate::base::text;

/// Below a skill's folder.
pub(crate) const TRIGGERS_FILE: &str = "evals/eval_queries.json";

/// A request that should, or should not, make a host load the skill.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub(crate) struct TriggerCase {
    pub query: String,
    pub should_trigger: bool,
}

pub(crate) fn parse_triggers(json: &str) -> Result<Vec<TriggerCase>> {
    parse(json).map_err(|error| {
        error.hint(r#"write a list such as `[{"query": "Deploy it", "should_trigger": true}]`"#)
    })
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(text::without_bom(json)).map_err(|error| Error::new(error.to_string()))
}
