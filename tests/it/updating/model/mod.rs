//! Random sequences of all that users and their teams do, with four invariants checked after each step.
//!
//! Every line that a person or upstream writes is unique. So the oracle can tell from the files and
//! from git alone whose a line is, and where it must and must not be. It knows nothing of the planner.

mod checkout;
mod oracle;
mod shared_files;
mod steps;
mod world;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use steps::Step;
use world::World;

fn config() -> Config {
    let quick = Config {
        cases: 12,
        rng_seed: RngSeed::Fixed(3),
        max_shrink_iters: 60,
        failure_persistence: None,
        ..Config::default()
    };
    // `PROPTEST_CASES` and the like override these.
    proptest::test_runner::contextualize_config(quick)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn no_loss_no_leak_and_no_false_up_to_date(
        tracking in steps::initial_tracking(),
        steps in prop::collection::vec(steps::step(), 5..18),
    ) {
        let mut world = World::new(tracking);
        for step in steps.iter().chain([&Step::Update]) {
            world.take(step);
        }
        world.uninstall();
    }
}
