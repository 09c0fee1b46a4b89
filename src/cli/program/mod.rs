//! Commands under "This program".

mod man;

super::groups::commands! {
    Man => man,
}
