//! The map of the code.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::tool::{Call, Effect, Reply, Tool};
use crate::base::error::Error;
use crate::workflow::change::Scope;
use crate::workflow::map::{self, CodeMap};
use crate::workflow::project::Project;

/// The longest list in a reply.
const MAX_LISTED: usize = 50;

pub(super) fn tool() -> Tool {
    Tool::new("map", Effect::Reads, "Show the code's folders, most used symbols and imports.", run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    /// Instead, this symbol's or file's definition and users
    query: Option<String>,
    /// Instead, what imports the uncommitted change, and its tests
    #[serde(default)]
    impact: bool,
    tokens: Option<usize>,
}

fn run(call: &Call, args: Args) -> Reply {
    let project = Project::find(call.env);
    let mut result = match (&args.query, args.impact) {
        (Some(_), true) => return Err(Error::new("give `query` or `impact`, not both").into()),
        (Some(name), false) => json!(CodeMap::read(&project)?.query(name)),
        (None, true) => json!(map::impact(&project, &Scope::Uncommitted)?),
        (None, false) => {
            let tokens = args.tokens.unwrap_or(map::DEFAULT_TOKENS);
            json!({ "map": CodeMap::read(&project)?.overview(tokens, &[]).to_string() })
        }
    };
    shorten_lists(&mut result);
    Ok(result)
}

/// Cuts each long list, and ends it with the number of elements left out.
fn shorten_lists(value: &mut Value) {
    match value {
        Value::Array(elements) => {
            let omitted = elements.len().saturating_sub(MAX_LISTED);
            elements.truncate(MAX_LISTED);
            elements.iter_mut().for_each(shorten_lists);
            if omitted > 0 {
                elements.push(format!("… and {omitted} more").into());
            }
        }
        Value::Object(fields) => fields.values_mut().for_each(shorten_lists),
        _ => {}
    }
}
