//! Commands under "Plan and remember".

mod board;
mod memory;
mod prd;
mod story;

super::groups::commands! {
    Prd => prd,
    Story => story,
    Memory => memory,
}
