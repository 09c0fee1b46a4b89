//! The schema of `[headless]` in `platforms/<id>.toml`: how to run a host without a person.
//!
//! Arguments, variables and files may hold these placeholders:
//!
//! | Placeholder | Value |
//! |---|---|
//! | `{scratch}` | A temporary folder that holds `prompt.md` and the session's `files` |
//! | `{keys}`, `{keys-csv}`, `{keys-json}` | The variables to hide from the model's commands |
//! | `{model}`, `{usd}`, `{key}` | In `model`, `max-cost` and `hide` |
//! | `{command}`, `{command-json}`, `{program}` | In `allow`, once for each allowed command |

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Headless {
    /// It gets the prompt on stdin, and prints JSON lines.
    pub program: String,
    /// For every session.
    #[serde(default)]
    pub always: Launch,
    /// For a session that may only read.
    #[serde(default)]
    pub read: Launch,
    /// For a session that may edit its folder.
    #[serde(default)]
    pub edit: Launch,
    /// Repeated for each command that an editing session may run outside a sandbox.
    #[serde(default)]
    pub allow: Launch,
    /// Repeated for each variable that is set, and must be hidden from the model's commands.
    #[serde(default)]
    pub hide: Launch,
    /// Replaces `allow` where it works.
    pub sandbox: Option<Sandbox>,
    /// The arguments that choose a model.
    #[serde(default)]
    pub model: Vec<String>,
    /// The arguments that cap one session's cost.
    #[serde(default)]
    pub max_cost: Vec<String>,
    /// Left empty for a project's override, such as the flags for a local model.
    #[serde(default)]
    pub extra_args: Vec<String>,
    /// Whether every session reports its cost in dollars.
    #[serde(default)]
    pub reports_cost: bool,
    /// Whether `always` makes the host trust the folder, for that session only.
    #[serde(default)]
    pub trusts_folder: bool,
    /// Whether the host replaces `@path` in a prompt with the file, unless it is written `\@path`.
    #[serde(default)]
    pub expands_mentions: bool,
    /// The variables that hold its credentials.
    #[serde(default)]
    pub keys: Vec<String>,
    #[serde(default)]
    pub sign_in: SignIn,
    /// A JSON file that the host writes as it exits. Rules see it as `{"usage-file": …}`.
    pub usage_file: Option<String>,
    /// Every rule that matches an event applies. Rules see a line of stderr as `{"stderr": …}`.
    #[serde(default)]
    pub events: Vec<EventRule>,
}

/// A part of a command line.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Launch {
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Text to append to files in `{scratch}`.
    pub files: BTreeMap<String, String>,
    /// Files that the working folder holds during the session, unless it has its own.
    pub folder_files: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Sandbox {
    /// By operating system (`linux`, `macos`, `windows`), the commands that must succeed for the
    /// sandbox to work. It is not used on a system that is not listed.
    pub needs: BTreeMap<String, Vec<Vec<String>>>,
    /// Whether the host runs no command without it, so that it cannot be turned off.
    pub is_required: bool,
    pub args: Vec<String>,
}

/// Signs that a host has credentials, beside its `keys`. One is enough.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SignIn {
    pub variables: Vec<String>,
    /// Paths that start with `~/`.
    pub files: Vec<String>,
    /// Arguments with which the program succeeds only if it is signed in.
    pub check: Vec<String>,
    /// What a user does to sign in.
    pub hint: String,
}

/// What an event means. Every place is a JSON pointer.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct EventRule {
    /// The values that the event must have.
    pub when: BTreeMap<String, Value>,
    /// Text that its values must contain.
    pub contains: BTreeMap<String, String>,
    /// A list or an object. The places below are then within each element that matches `having`.
    pub each: Option<String>,
    pub having: BTreeMap<String, Value>,
    /// The model's reply, which replaces any earlier one.
    pub reply: Option<String>,
    /// A piece of the reply. A tool call starts a new reply.
    pub reply_part: Option<String>,
    /// The name of a tool that the model calls.
    pub tool: Option<String>,
    /// The name of a skill that it loads.
    pub skill: Option<String>,
    /// Text that holds `NAME/SKILL.md` if it reads a skill.
    pub skill_path: Option<String>,
    /// The id of the call that loads that skill.
    pub call: Option<String>,
    /// The id of a call that failed. If it was to load a skill, that was not loaded.
    pub failed_call: Option<String>,
    pub tokens: Option<TokenRule>,
    /// The session's cost in dollars.
    pub cost: Option<String>,
    /// Whether the event shows that the host guessed the price.
    pub cost_is_guess: bool,
    /// The status and message of a failed request that the host will repeat.
    pub retry: Vec<String>,
    /// The status and message of the error that ends the session.
    pub error: Vec<String>,
    /// How the session failed, where the event itself says so.
    pub failure: Option<FailureKind>,
    /// Whether it is the session's last event.
    pub is_last: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TokenRule {
    pub input: String,
    pub output: String,
    pub cache_read: Option<String>,
    pub cache_write: Option<String>,
    pub input_includes_cache: bool,
    /// Whether the figures are the session's final ones, and not those of one request.
    pub is_total: bool,
    /// The request's id, if several events repeat its figures.
    pub id: Option<String>,
}

/// Why a session ended before the model finished its turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    /// The credentials are missing or wrong.
    Auth,
    RateLimit,
    /// The model's server cannot be reached, or answers with a server error.
    Unavailable,
    /// The host printed nothing for too long.
    Silent,
    /// The session took too long, or called too many tools.
    Runaway,
    /// The host ended the turn over a permission that it lacks.
    Refused,
    /// The session spent its share of a cap.
    Budget,
    /// The caller stopped it.
    Cancelled,
    Other,
}
