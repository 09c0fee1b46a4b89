//! Commands under "Write skills and agents".

mod build;
mod lint;
mod new;

super::groups::commands! {
    New => new,
    Lint => lint,
    Build => build,
}
