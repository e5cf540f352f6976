//! Every route against the reference, in the situations that the digests rarely reach.

use std::sync::Arc;
use velatura_cpu::{CpuEngine, CpuWeights, Route};
use velatura_net::Precision;
use velatura_net::check::stress;

#[test]
#[ignore = "slow: .ci/run runs it"]
fn every_route_matches_the_reference_in_every_case() {
    let mut failures = Vec::new();
    for case in stress::cases() {
        let expected = case.reference().unwrap();
        for route in Route::available() {
            let mut engine =
                CpuEngine::new(Arc::new(CpuWeights::new(&case.network, Precision::Exact, route)), case.field);
            failures.extend(case.check(&mut engine, &expected).err().map(|error| format!("{route}: {error}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
