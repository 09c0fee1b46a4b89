//! A tool: its definition, and a plain function that knows nothing of the protocol.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rmcp::model::{self, ToolAnnotations};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::error::Error;
use crate::base::toml;
use crate::sys::env::Env;
use crate::sys::project_root::MANIFEST_FILE;
use crate::workflow::project::Project;

type Run = dyn Fn(&Call, Value) -> Reply + Send + Sync;

pub(crate) struct Tool {
    pub name: &'static str,
    description: &'static str,
    effect: Effect,
    schema: fn() -> model::JsonObject,
    pub run: Box<Run>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Changes nothing, apart from our own note of when a skill was loaded.
    Reads,
    Adds,
    /// May replace or delete a skill's text.
    Replaces,
    /// Runs the project's commands, which may do anything.
    Runs,
}

pub(crate) struct Call<'a> {
    pub env: &'a Env,
    pub cancel: &'a AtomicBool,
    pub progress: &'a (dyn Fn(String) + Sync),
}

/// Either is a JSON object.
pub(crate) type Reply = Result<Value, Refusal>;

pub(crate) struct Refusal(pub Value);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(serde_json::json!({ "error": error.message, "hint": error.hint }))
    }
}

#[expect(clippy::unnecessary_wraps, reason = "it is the last expression of every tool")]
pub(crate) fn reply(result: impl Serialize) -> Reply {
    Ok(serde_json::json!(result))
}

impl Tool {
    pub(crate) fn new<Args: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        effect: Effect,
        description: &'static str,
        run: fn(&Call, Args) -> Reply,
    ) -> Self {
        let run = move |call: &Call, args: Value| {
            let args = serde_path_to_error::deserialize(args).map_err(|error| {
                let place = Some(error.path().to_string()).filter(|path| path != ".");
                let error = toml::explain(&error.inner().to_string());
                error.context(
                    place.map_or(format!("`{name}`"), |path| format!("`{name}`: `{path}`")),
                )
            })?;
            run(call, args)
        };
        Self { name, description, effect, schema: schema::<Args>, run: Box::new(run) }
    }

    /// Makes the tool refuse when the client has started the server outside any project.
    pub(crate) fn needing_project(self) -> Self {
        let inner = self.run;
        let run = move |call: &Call, args: Value| {
            require_project(call.env)?;
            inner(call, args)
        };
        Self { run: Box::new(run), ..self }
    }

    pub(crate) fn definition(&self) -> model::Tool {
        let hints = ToolAnnotations::new().read_only(self.effect == Effect::Reads);
        let hints = match self.effect {
            Effect::Reads => hints.open_world(false),
            Effect::Adds => hints.destructive(false).open_world(false),
            Effect::Replaces => hints.destructive(true).open_world(false),
            Effect::Runs => hints.destructive(true),
        };
        model::Tool::new(self.name, self.description, Arc::new((self.schema)())).annotate(hints)
    }
}

/// Some clients start a server in the home folder or at the root. Only a manifest makes one a project.
fn require_project(env: &Env) -> Result<(), Error> {
    let root = Project::find(env).root;
    let home = env.home().ok().and_then(|home| dunce::canonicalize(home).ok());
    let is_default_folder = root.parent().is_none() || home.as_ref() == Some(&root);
    if is_default_folder && !root.join(MANIFEST_FILE).is_file() {
        let message =
            format!("the server was started in `{}`, which is no project", root.display());
        return Err(Error::new(message)
            .hint("open a project's folder, or run `skillfoundry mcp install` in the project"));
    }
    Ok(())
}

/// Every prompt carries these, and some hosts take neither references nor lists of types.
fn schema<Args: JsonSchema>() -> model::JsonObject {
    let plain = |schema: &mut schemars::Schema| {
        for key in
            ["$schema", "title", "format", "default", "minimum", "maximum", "additionalProperties"]
        {
            schema.remove(key);
        }
        for key in ["type", "enum"] {
            if let Some(Value::Array(choices)) = schema.get_mut(key) {
                choices.retain(|choice| !choice.is_null() && choice != "null");
            }
        }
        if let Some(only) = schema.get("type").and_then(|types| types.get(0)).cloned() {
            schema.insert("type".to_owned(), only);
        }
    };
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let generator = settings.with_transform(RecursiveTransform(plain)).into_generator();
    let mut schema = generator.into_root_schema_for::<Args>();
    schema.remove("$schema");
    std::mem::take(schema.ensure_object())
}
