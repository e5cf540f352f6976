//! The scenes on the first adapter that there is; in CI, that is lavapipe.

mod broken;
mod courtyard;
mod device;
mod edits;
mod file;
mod frames;
mod materials;
mod motion;
mod reading;

use device::Gpu;
use std::sync::LazyLock;

/// Without an adapter, the test says that it was skipped; in CI, it fails.
fn gpu() -> Option<&'static Gpu> {
    static GPU: LazyLock<Option<Gpu>> = LazyLock::new(Gpu::open);
    if GPU.is_none() {
        velatura_net::check::skip::no_adapter();
    }
    GPU.as_ref()
}

fn seeded(cases: u32) -> proptest::test_runner::TestRunner {
    use proptest::test_runner::{Config, RngSeed, TestRunner};
    TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() })
}
