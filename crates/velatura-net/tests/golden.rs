//! The generator and the reference against the golden digests.

use std::sync::Arc;
use velatura_net::check::golden::{self, Golden};
use velatura_net::check::reference::Reference;
use velatura_net::{Network, generate};

fn check(golden: Golden) {
    let records = generate::records(golden.topology, generate::DEFAULT_SEED);
    let mut reference = Reference::new(Arc::new(Network::from_records(&records)), golden.field());
    assert_eq!(golden.mismatches(&mut reference).unwrap(), [""; 0], "{:?} at {}", golden.topology, golden.image);
}

#[test]
fn generated_records_match() {
    for golden in &golden::ALL[..2] {
        let records = generate::records(golden.topology, generate::DEFAULT_SEED);
        assert_eq!(Some(records.digest().as_str()), golden.digest("records"));
    }
}

#[test]
#[ignore = "slower: `.ci/run long` runs it"]
fn reference_matches_the_small_model_at_33x33() {
    check(golden::ALL[0]);
}

#[test]
#[ignore = "takes minutes"]
fn reference_matches_the_other_digests_up_to_333x517() {
    golden::ALL[1..4].iter().copied().for_each(check);
}
