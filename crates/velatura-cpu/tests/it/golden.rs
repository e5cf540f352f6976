//! Every route against the golden digests.

use std::sync::Arc;
use velatura_cpu::{CpuEngine, CpuWeights, Route};
use velatura_net::check::golden::{self, Golden};
use velatura_net::{Network, Precision, generate};

fn check(golden: Golden, routes: &[Route]) {
    let network = Network::from_records(&generate::records(golden.topology, generate::DEFAULT_SEED));
    for &route in routes {
        let mut engine = CpuEngine::new(Arc::new(CpuWeights::new(&network, Precision::Exact, route)), golden.field());
        let missed = golden.mismatches(&mut engine).unwrap();
        assert_eq!(missed, [""; 0], "{route}: {:?} at {}", golden.topology, golden.image);
    }
}

#[test]
fn every_route_matches_the_small_model_at_33x33() {
    check(golden::ALL[0], &Route::available());
}

#[test]
fn the_best_route_matches_the_large_model_at_33x33() {
    check(golden::ALL[1], &[Route::best()]);
}

#[test]
#[ignore = "for an emulator, on which every route would take too long"]
fn the_best_route_matches_the_small_model_at_33x33() {
    check(golden::ALL[0], &[Route::best()]);
}

#[test]
#[ignore = "takes a minute"]
fn every_route_matches_the_other_digests_up_to_333x517() {
    golden::ALL[1..4].iter().for_each(|&golden| check(golden, &Route::available()));
}

#[test]
#[ignore = "takes minutes"]
fn the_best_route_matches_the_digests_at_1080p_and_4k() {
    golden::ALL[4..].iter().for_each(|&golden| check(golden, &[Route::best()]));
}
