//! Decides whether the twins of one name can become an item of the project's own.

use serde_json::Value;

use super::found::{Found, Original};
use super::{links, servers, take, twins};
use crate::base::content::{Blob, Tree, digest_of};
use crate::base::error::{Error, Result};
use crate::base::text::{self, short_list};
use crate::engine::Workspace;
use crate::kind;
use crate::manifest::source::{BUNDLED, PROJECT};
use crate::model::item::{BUILT_IN_NAME, Item, ItemId, Kind};
use crate::model::server;
use crate::ops::adopt::{places, record};
use crate::ops::own;
use crate::render::Renderer;
use crate::scan::secrets;
use crate::state::git::{Git, Tracking};
use crate::state::git_view::GitView;

pub(super) struct Judge<'a> {
    pub workspace: &'a Workspace,
    pub git: GitView,
    pub renderer: Renderer,
}

/// An item in all the places that hold it.
pub(super) struct Group<'a> {
    pub id: ItemId,
    pub twins: Vec<&'a Found<'a>>,
    /// Whether the user has named one of those places.
    pub is_named: bool,
    /// Whether what git ignores may be published.
    pub is_shared: bool,
}

pub(super) enum Verdict<'a> {
    /// With the twins whose text may be written into the record.
    Adopt(Box<Item>, Vec<&'a Found<'a>>),
    /// Git ignores all of it, so it is no business of the team's.
    Private,
}

impl Judge<'_> {
    pub(super) fn verdict<'a>(&self, group: &Group<'a>) -> Result<Verdict<'a>> {
        let public = self.public_twins(group)?;
        if public.is_empty() && !group.is_named {
            return Ok(Verdict::Private);
        }
        if public.is_empty() {
            return Err(self.ignored(group, &public));
        }
        let is_generated = group.twins.iter().any(|it| self.is_source(it));
        if !group.is_named
            && !is_generated
            && let Some((twin, loss)) =
                group.twins.iter().find_map(|it| Some((it, it.loss.as_ref()?)))
        {
            let label = self.label(twin);
            return Err(Error::new(format!("`{label}` would lose {loss}"))
                .hint(format!("`skillfoundry adopt {label}` takes it all the same")));
        }
        let mut files = self.merge(group, &public)?;
        links::follow_move(self.workspace, public[0], &mut files);
        for twin in &public {
            self.refuse_secrets(twin)?;
        }
        for twin in &group.twins {
            take::check(self.workspace, twin)?;
        }
        let item = own::item(self.workspace, &group.id, files)?;
        self.refuse_taken_name(&item)?;
        self.refuse_ignored_source(group, &item)?;
        kind::render(&self.renderer, &item, &item.id.name)?;
        // An ignored twin that adds nothing can be put back without its text on record.
        let is_known = |twin: &&Found| match &twin.original {
            Original::File(blob) => item.main().is_some_and(|main| main.bytes() == blob.bytes()),
            Original::Folder(_) => {
                digest_of(&twin.files) == digest_of(&item.files)
                    && item.main_text() == Some(twin.main())
            }
            Original::Entry { .. } => !is_generated,
            Original::Instructions(_) => false,
        };
        let is_recorded = |twin: &&Found| twin.is_among(&public) || is_known(twin);
        let recorded: Vec<&Found> = group.twins.iter().copied().filter(is_recorded).collect();
        if recorded.len() < group.twins.len() && !is_generated {
            return Err(self.ignored(group, &public));
        }
        Ok(Verdict::Adopt(Box::new(item), recorded))
    }

    /// The twins whose text may go where the project's own source lies.
    fn public_twins<'a>(&self, group: &Group<'a>) -> Result<Vec<&'a Found<'a>>> {
        let source = own::item(self.workspace, &group.id, Tree::new())?
            .source_path(group.id.kind.main_file());
        let source = self.workspace.installation.path(&source);
        if group.is_shared || !self.git.sees(&source) {
            return Ok(group.twins.clone());
        }
        let mut public = Vec::new();
        for twin in &group.twins {
            if self.git.tracking(&twin.file())? != Tracking::Ignored {
                public.push(*twin);
            }
        }
        Ok(public)
    }

    fn merge(&self, group: &Group, public: &[&Found]) -> Result<Tree> {
        let differ = || {
            let mut labels: Vec<String> = group.twins.iter().map(|it| self.label(it)).collect();
            labels.dedup();
            let difference = twins::difference(&group.twins);
            Error::new(format!("{} differ in {difference}", short_list(&labels, 6)))
                .hint("make them equal, delete or rename one, and adopt it again")
        };
        let source = public.iter().find(|it| self.is_source(it));
        // What a generator made of a text differs from it only in the frontmatter.
        if let Some(source) = source.filter(|it| !it.id.kind.runs_commands()) {
            let has_no_more = |twin: &Found| {
                let mut files =
                    twin.files.iter().filter(|(path, _)| path.as_str() != twin.id.kind.main_file());
                files.all(|(path, blob)| {
                    source.files.get(path).is_none_or(|it| it.digest() == blob.digest())
                })
            };
            let is_output = |twin: &&Found| twins::has_same_body(source, twin) && has_no_more(twin);
            return if group.twins.iter().all(is_output) {
                Ok(source.files.clone())
            } else {
                Err(differ())
            };
        }
        let all = twins::merge(&group.twins);
        // A generator may have misspelled a server's other keys for some host.
        if all.is_none()
            && let Some(source) = source
            && group.twins.iter().all(|twin| servers::has_same_target(source, twin))
        {
            return Ok(source.files.clone());
        }
        let all = all.ok_or_else(differ)?;
        let files = twins::merge(public).ok_or_else(differ)?;
        if source.is_none() && digest_of(&files) != digest_of(&all) {
            return Err(self.ignored(group, public));
        }
        Ok(files)
    }

    fn refuse_secrets(&self, twin: &Found) -> Result<()> {
        let label = self.label(twin);
        let place = match &twin.original {
            Original::Entry { value, .. } => {
                entry_has_secret(twin, value).then(|| format!("its entry in `{label}`"))
            }
            Original::Folder(files) => files
                .iter()
                .find_map(|(path, blob)| Some(format!("`{label}/{path}:{}`", secret_line(blob)?))),
            Original::File(blob) => secret_line(blob).map(|line| format!("`{label}:{line}`")),
            Original::Instructions(text) => has_secret(text).then(|| format!("`{label}`")),
        };
        let Some(place) = place else { return Ok(()) };
        Err(Error::new(format!("{place} holds a credential, which must not be copied"))
            .hint("write `${NAME}` in its place, and set that variable in the environment"))
    }

    fn refuse_taken_name(&self, item: &Item) -> Result<()> {
        if !item.id.kind.loads_on_demand() && item.id.name.as_str() == BUILT_IN_NAME {
            return Err(Error::new("that name is skillfoundry's own").hint("rename it"));
        }
        if let Some(locked) = self.workspace.lock.entry(&item.id)
            && ![BUNDLED, PROJECT].contains(&locked.source.as_str())
        {
            let message = format!("one of that name is installed from `{}`", locked.source);
            return Err(Error::new(message).hint("rename it"));
        }
        own::refuse_existing(&self.workspace.installation.root, item)
    }

    /// Fails if a tracked file would move to a path that git ignores, since no clone would have it.
    fn refuse_ignored_source(&self, group: &Group, item: &Item) -> Result<()> {
        for file in item.files.keys() {
            let label = item.source_path(file.as_str());
            if self.git.tracking(&self.workspace.installation.path(&label))? != Tracking::Ignored {
                continue;
            }
            for twin in &group.twins {
                let original = match twin.original {
                    Original::Folder(_) => file.under(&twin.path),
                    _ => twin.path.clone(),
                };
                if self.git.tracking(&original)? == Tracking::Tracked {
                    let original = record::label(self.workspace, &original);
                    let message =
                        format!("git tracks `{original}`, and would ignore it as `{label}`");
                    return Err(Error::new(message).hint(format!(
                        "`git check-ignore -v {label}` names the pattern; make an exception to it"
                    )));
                }
            }
        }
        Ok(())
    }

    /// The error for the first twin that is not among the `public` ones.
    fn ignored(&self, group: &Group, public: &[&Found]) -> Error {
        let twin = group.twins.iter().find(|twin| !twin.is_among(public));
        let label = twin.map(|twin| self.label(twin)).unwrap_or_default();
        Error::new(format!(
            "git ignores `{label}`, and its text would go into files that git commits"
        ))
        .hint(format!("`skillfoundry adopt {label} --share` publishes it"))
    }

    fn is_source(&self, twin: &Found) -> bool {
        places::is_in_generator(self.workspace, &twin.path)
    }

    fn label(&self, twin: &Found) -> String {
        record::label(self.workspace, &twin.path)
    }
}

fn has_secret(text: &str) -> bool {
    !secrets::find(text).is_empty()
}

fn secret_line(blob: &Blob) -> Option<usize> {
    let text = blob.text()?;
    Some(text::position(text, secrets::find(text).first()?.span.start).0)
}

/// A server is judged as translated, since a host may have a variable's bare name where a secret
/// would stand.
fn entry_has_secret(found: &Found, written: &Value) -> bool {
    let holds_secret = |entry: &Value| !server::literal_secrets(entry).is_empty();
    match server::entries(found.main()) {
        Ok(entries) if found.id.kind == Kind::Mcp => entries.values().any(holds_secret),
        _ => holds_secret(written),
    }
}
