//! Skipping the depths below a `narrow` of zeros gives the same bytes as running them.

use std::collections::HashMap;
use std::sync::Arc;
use velatura_net::check::reference::Reference;
use velatura_net::layout::Role;
use velatura_net::{Boundary, Engine, Field, HEAD_LANES, Network, Records, Size, Topology, f16, generate};

/// The small test model, with the `narrow` of some blocks made of the codes that read as zero.
fn with_zero_narrows(records: &Records, blocks: &[usize]) -> Records {
    let named = records.iter().map(|(layout, bytes)| {
        let mut bytes = bytes.to_vec();
        for part in layout.parts.iter().filter(|part| part.role == Role::Narrow && blocks.contains(&layout.block)) {
            let zeros = [0x00, 0x80, 0x7f, 0xff, 0x80].into_iter().cycle();
            bytes[part.bytes.clone()].iter_mut().zip(zeros).for_each(|(code, zero)| *code = zero);
        }
        (layout.name(), bytes)
    });
    Records::new(records.topology(), named.collect()).unwrap()
}

fn run(network: Network) -> (Vec<u16>, HashMap<Boundary, Vec<u8>>) {
    let field = Field::for_tests(Size::new(16, 8));
    let (mut head, mut seen) = (vec![f16::NAN; field.size().area() * HEAD_LANES], HashMap::new());
    let mut probe = |boundary, codes: &mut [u8]| drop(seen.insert(boundary, codes.to_vec()));
    Reference::new(Arc::new(network), field).capture(&generate::lanes(field, 1), &mut head, &mut probe).unwrap();
    (head.into_iter().map(f16::to_bits).collect(), seen)
}

fn check(blocks: &[usize], deepest: usize) {
    let records = with_zero_narrows(&generate::records(Topology::Small, 1), blocks);
    let whole = Network::from_records(&records);
    let (head, boundaries) = run(whole.clone());
    for live in [whole.without_dead_depths(), Network::live_from_records(&records)] {
        assert_eq!(live.steps.iter().map(|step| step.depth).max(), Some(deepest));
        let (live_head, live_boundaries) = run(live);
        assert_eq!(live_head, head);
        live_boundaries.iter().for_each(|(boundary, codes)| assert_eq!(codes, &boundaries[boundary], "{boundary}"));
    }
}

#[test]
fn below_depth_2() {
    check(&[26], 2);
}

#[test]
fn the_shallowest_of_two_counts() {
    check(&[22, 28], 1);
}

#[test]
fn below_the_merge_that_is_a_block_of_its_own() {
    check(&[19], 5);
}

#[test]
fn a_model_with_no_zero_narrow_keeps_every_step() {
    let records = generate::records(Topology::Small, 1);
    assert_eq!(Network::live_from_records(&records).boundaries().count(), 35);
}
