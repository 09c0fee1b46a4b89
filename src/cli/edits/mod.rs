//! Commands under "Your edits".

mod diff;
mod history;
mod restore;
mod status;
mod undo;

super::groups::commands! {
    Status => status,
    Diff => diff,
    Restore => restore,
    History => history,
    Undo => undo,
}

/// Undoing `init` takes the manifest away, and that too can be undone.
fn site_with_history(
    context: &super::Context,
) -> crate::base::error::Result<crate::state::site::Site> {
    let nearest = if context.global {
        None
    } else {
        crate::state::site::Site::nearest(&context.env, "history")?
    };
    nearest.map_or_else(|| context.site(), Ok)
}
