//! The deterministic commands that the bundled skills call. The installer never imports this.

pub mod gate;
pub mod memory;
pub mod prd;
pub mod story;
