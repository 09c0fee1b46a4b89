//! What an adoption means for the files of instructions that are not adopted themselves.

use super::found::Found;
use super::{generators, named, take};
use crate::base::error::Result;
use crate::base::text::{self, short_list};
use crate::engine::Workspace;
use crate::form::section;
use crate::model::frontmatter;
use crate::model::item::Kind;
use crate::ops::adopt::adoption::Adoption;
use crate::ops::adopt::{pending, places, record};
use crate::state::git::{Git, Tracking};
use crate::state::git_view::GitView;

/// Takes a generator's rules out of the files that it made of them, and names what else is amiss there.
pub(super) fn follow(
    workspace: &Workspace,
    taken: &[&Found],
    adoption: &mut Adoption,
) -> Result<()> {
    let body = |found: &Found| text::to_lf(frontmatter::body(found.main()).trim()).into_owned();
    let rules = || taken.iter().filter(|found| found.id.kind == Kind::Rule);
    let generated = rules().filter(|found| places::is_in_generator(workspace, &found.path));
    let generated: Vec<String> = generated.map(|found| body(found)).collect();
    let git = GitView::new(&workspace.installation);
    for path in named::instruction_files(workspace) {
        let Ok(file) = pending::text(&adoption.request.changes, &path) else { continue };
        let mut own = text::to_lf(&section::outside(&file)).into_owned();
        let label = record::label(workspace, &path);
        if let Some(rest) = generators::without_rules(&own, &generated) {
            // What git ignores is not recorded, and the generator can make it again.
            if git.tracking(&path)? != Tracking::Ignored {
                let held = generated.iter().filter(|body| own.contains(*body));
                let joined = held.map(|body| format!("{body}\n")).collect::<Vec<_>>().join("\n");
                let removed = if rest.is_empty() { section::outside(&file) } else { joined };
                adoption.record.generated.insert(label.clone(), removed);
            }
            own = if rest.is_empty() { rest } else { rest + "\n" };
            take::keep_only(&path, &text::with_endings_of(&own, &file), adoption)?;
        }
        let mut doubled: Vec<&str> =
            rules().filter(|it| own.contains(&body(it))).map(|it| it.id.name.as_str()).collect();
        doubled.dedup();
        if !doubled.is_empty() {
            adoption.notes.push(format!(
                "`{label}` repeats the rule {}, so hosts get it twice: delete it there, or adopt that file too",
                short_list(&doubled, 3)
            ));
        }
        let moved = taken.iter().filter(|it| !it.id.kind.runs_commands() && it.path != path);
        let mut moved: Vec<String> = moved.map(|it| record::label(workspace, &it.path)).collect();
        moved.retain(|old| own.contains(old));
        if !moved.is_empty() {
            adoption.notes.push(format!(
                "`{label}` names {}, whose source is now in `.skillfoundry/`",
                short_list(&moved, 3)
            ));
        }
    }
    Ok(())
}
