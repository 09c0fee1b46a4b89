//! The tools that change skills. Each makes a proposal, which by default waits for a person.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::tool::{Call, Effect, Refusal, Reply, Tool, reply};
use crate::base::content::{Blob, Overlay, digest_of};
use crate::base::diagnostic::Severity;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::base::{limits, text};
use crate::engine::Workspace;
use crate::library::{Layer, Library};
use crate::model::item::{ItemId, Kind, SKILL_FILE, is_litter};
use crate::model::name::Name;
use crate::ops::proposals::draft::Subject;
use crate::ops::proposals::{self, Proposal, Submitted};

pub(crate) fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "save_skill",
            Effect::Replaces,
            "Create or change a skill, for every host. Rejected if it fails lint.",
            save,
        ),
        Tool::new(
            "delete_skill",
            Effect::Replaces,
            "Remove a skill. Call once, ask the user, then call with `confirm`.",
            delete,
        ),
        Tool::new(
            "list_backups",
            Effect::Reads,
            "List the changes to a skill that restore_skill can take back.",
            backups,
        ),
        Tool::new(
            "restore_skill",
            Effect::Replaces,
            "Put a skill back as it was before a backup; default the newest.",
            restore,
        ),
    ]
}

pub(crate) fn revision(digest: Digest) -> String {
    digest.to_string()[..12].to_owned()
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Scope {
    Project,
    Global,
}

/// The named scope, else the one that has the skill, else the project.
fn target<'a>(
    library: &'a Library,
    name: &Name,
    scope: Option<Scope>,
) -> Result<(&'a Workspace, Subject<'a>)> {
    let id = ItemId { kind: Kind::Skill, name: name.clone() };
    let layer = match (scope, library.namesakes(&id).first().map(|entry| entry.layer)) {
        (Some(Scope::Global), _) | (None, Some(Layer::Global)) => Layer::Global,
        _ => Layer::Project,
    };
    let workspace = library.workspace(layer).ok_or_else(|| {
        Error::new(format!("there is no {} library here", layer.as_str()))
            .hint("give another `scope`, or ask the user to run `skillfoundry init`")
    })?;
    Ok((workspace, Subject::read(workspace, name)?.refuse_unmanaged(library)?))
}

fn submit(call: &Call, workspace: &Workspace, proposal: &Proposal) -> Reply {
    match proposals::submit(call.env, &workspace.installation, proposal)? {
        Submitted::Applied(history) => reply(json!({ "status": "applied", "backup": history })),
        Submitted::Waiting(id) => reply(json!({
            "status": "proposed",
            "proposal": id,
            "next": "nothing has changed yet: tell the user to review it with `skillfoundry proposals`",
        })),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Save {
    name: String,
    /// The whole SKILL.md
    content: String,
    /// Other files to write; the rest stay
    #[serde(default)]
    files: Vec<File>,
    scope: Option<Scope>,
    /// From `get_skill`, to refuse if it has changed since
    revision: Option<String>,
    /// For the reviewer
    #[serde(default)]
    reason: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct File {
    path: String,
    content: String,
}

fn save(call: &Call, args: Save) -> Reply {
    let (name, library) = (Name::new(args.name)?, Library::read(call.env, false)?);
    let overlay = overlay(args.content, args.files)?;
    let (workspace, subject) = target(&library, &name, args.scope)?;
    let known = library.find_skill(name.as_str());
    if !subject.is_installed() && known.as_ref().is_ok_and(|it| it.layer == Layer::Bundled) {
        let error = Error::new(format!("`{name}` is a bundled skill that is not installed"));
        let hint = format!(
            "ask the user to run `skillfoundry add bundled --skill {name}`, or choose another name"
        );
        return Err(error.hint(hint).into());
    }
    if let Some(seen) = args.revision
        && seen
            != revision(digest_of(&crate::ops::proposals::draft::newest_files(&library, known?)?))
    {
        let error = Error::new(format!("the skill `{name}` has changed since you read it"));
        return Err(error
            .hint("read it again with get_skill, and make your change to that")
            .into());
    }
    let diagnostics = subject.check(&overlay)?;
    if diagnostics.iter().any(|it| it.severity == Severity::Error) {
        let error = "the skill was not saved: fix each error, and save it again";
        return Err(Refusal(json!({ "error": error, "diagnostics": diagnostics })));
    }
    let mut result = submit(call, workspace, &subject.save(&overlay, &args.reason)?)?;
    result["diagnostics"] = json!(diagnostics);
    Ok(result)
}

fn overlay(main: String, others: Vec<File>) -> Result<Overlay> {
    let mut overlay = Overlay::new();
    for File { path, content } in
        [File { path: SKILL_FILE.into(), content: main }].into_iter().chain(others)
    {
        let path = RelPath::new(text::cut(&path, 1000))?;
        let parts = || path.as_str().split('/');
        let fault = if content.len() as u64 > limits::DOCUMENT_BYTES {
            format!("is larger than {} MiB", limits::DOCUMENT_BYTES >> 20)
        } else if parts().count() > limits::DEPTH
            || parts().any(|part| is_litter(part) || part.len() > 255)
        {
            "cannot be a file of a skill".to_owned()
        } else if overlay.insert(path.clone(), Some(Blob::new(content))).is_some() {
            "is given twice".to_owned()
        } else {
            continue;
        };
        return Err(Error::new(format!("`{path}` {fault}")));
    }
    Ok(overlay)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Delete {
    name: String,
    scope: Option<Scope>,
    /// From the first call
    confirm: Option<String>,
    #[serde(default)]
    reason: String,
}

fn delete(call: &Call, args: Delete) -> Reply {
    let (name, library) = (Name::new(args.name)?, Library::read(call.env, false)?);
    let (workspace, subject) = target(&library, &name, args.scope)?;
    let (proposal, token) =
        (subject.delete(&args.reason)?, subject.delete("")?.id(workspace.installation.scope));
    match args.confirm {
        Some(given) if given == token => submit(call, workspace, &proposal),
        Some(_) => Err(Error::new("`confirm` is not the token for this skill as it is now")
            .hint("call delete_skill without it first")
            .into()),
        None => reply(json!({
            "status": "unconfirmed",
            "files": subject.files.keys().collect::<Vec<_>>(),
            "confirm": token,
            "next": "nothing has changed: if the user agrees, call again with `confirm`",
        })),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Backups {
    name: String,
    scope: Option<Scope>,
}

fn backups(call: &Call, args: Backups) -> Reply {
    let (name, library) = (Name::new(args.name)?, Library::read(call.env, false)?);
    reply(json!({ "backups": target(&library, &name, args.scope)?.1.backups()? }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Restore {
    name: String,
    /// An `id` from `list_backups`
    backup: Option<u64>,
    scope: Option<Scope>,
}

fn restore(call: &Call, args: Restore) -> Reply {
    let (name, library) = (Name::new(args.name)?, Library::read(call.env, false)?);
    let (workspace, subject) = target(&library, &name, args.scope)?;
    submit(call, workspace, &subject.restore(args.backup)?)
}
