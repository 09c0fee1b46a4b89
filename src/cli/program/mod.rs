//! Commands under "This program".

pub mod completions;
mod man;
mod self_update;

super::groups::commands! {
    SelfUpdate => self_update,
    Completions => completions,
    Man => man,
}
