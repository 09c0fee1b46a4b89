//! Commands under "Install and update".

mod add;
mod adopt;
mod init;
mod remove;
mod sync;
mod uninstall;
mod update;

super::groups::commands! {
    Init => init,
    Add => add,
    Update => update,
    Sync => sync,
    Remove => remove,
    Adopt => adopt,
    Uninstall => uninstall,
}
