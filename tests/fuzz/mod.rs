//! Property tests that damage valid inputs and hand them to the parsers that we wrote.
//!
//! They are part of the library's tests, to reach what is private. A parser that is private to its
//! own module has its test there. `PROPTEST_CASES` makes a run longer, and `PROPTEST_RNG_SEED` varies it.

mod items;
mod mutation;
mod shared_files;
mod texts;

pub(crate) use mutation::check;
