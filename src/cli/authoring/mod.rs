//! Commands under "Write skills and agents".

mod lint;

super::groups::commands! {
    Lint => lint,
}
