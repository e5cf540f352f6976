//! Fast precision on every route, against its bounds.

use std::sync::Arc;
use velatura_cpu::{CpuEngine, CpuWeights, Route};
use velatura_net::check::bound::{Accumulator, Yardstick};
use velatura_net::{Field, Network, Precision, Size, Topology, generate};

fn check(topology: Topology, field: Field) {
    let network = Arc::new(Network::from_records(&generate::records(topology, generate::DEFAULT_SEED)));
    let engine = |precision, route| CpuEngine::new(Arc::new(CpuWeights::new(&network, precision, route)), field);
    let (lanes, mut exact) = (generate::lanes(field, generate::DEFAULT_SEED), engine(Precision::Exact, Route::best()));
    let yardstick = Yardstick::new(network.clone(), field, lanes, &mut exact).unwrap();
    for route in Route::available() {
        let distances = yardstick.check(&mut engine(Precision::Fast, route), Accumulator::Single);
        println!("{route}: {:?}", distances.unwrap_or_else(|error| panic!("{route}: {error}")));
    }
}

#[test]
fn every_route_keeps_the_bounds_on_the_small_model() {
    check(Topology::Small, Field::for_tests(Size::new(72, 56)));
}

#[test]
#[ignore = "takes a minute"]
fn every_route_keeps_the_bounds_on_the_large_model_at_33x33() {
    check(Topology::Large, Field::of_image(Size::new(33, 33)));
}
