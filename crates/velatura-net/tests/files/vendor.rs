use crate::support::*;
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::fs::File;
use tempfile::TempDir;
use velatura_net::check::parity::Case;
use velatura_net::check::parity::vendor::{IMAGE, SAMPLES, Sample};
use velatura_net::files::vendor::{self, Identity, Known};
use velatura_net::{Field, HEAD_LANES, Records, Topology, f16};

const FIRST: &str = "block1.layer0.layer";

fn named(records: &Records) -> BTreeMap<String, Vec<u8>> {
    records.iter().map(|(layout, bytes)| (layout.name(), bytes.to_vec())).collect()
}

/// The SHA-256 of a container that is made by hand, with its records in the order of their names.
fn resource_digest(named: &BTreeMap<String, Vec<u8>>) -> String {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("resource");
    let listing: Vec<_> = named.iter().map(|(name, bytes)| (name.clone(), bytes.len() as u64)).collect();
    assert_eq!([&listing[1].0, &listing[2].0], [FIRST, "block10.layer0.layer"]);
    for (place, bytes) in put_container(&path, 0, &listing).0.into_iter().zip(named.values()) {
        put(&path, place, bytes);
    }
    let mut hasher = Sha256::new();
    std::io::copy(&mut File::open(&path).unwrap(), &mut hasher).unwrap();
    format!("{:x}", hasher.finalize())
}

#[test]
fn a_known_model_is_told_from_an_altered_one_and_from_others() {
    let (topology, blend_scale) = (Topology::Small, "block30.layer0.blend_scale");
    let mut named = named(&TEST_SMALL);
    *named.get_mut(blend_scale).unwrap() = f16::from_f64(0.76708984375).to_le_bytes().into();
    let (resource, first) = (resource_digest(&named), format!("{:x}", Sha256::digest(&named[FIRST])));
    let known = [vendor::KNOWN[0], Known { topology, resource: &resource, record: Some((FIRST, &first)) }];
    let identity = |named: &BTreeMap<_, _>| Identity::among(&Records::new(topology, named.clone()).unwrap(), &known);

    assert_eq!(identity(&named), Identity::Vendor(topology));
    named.remove(blend_scale);
    assert_eq!(identity(&named), Identity::Vendor(topology));
    named.get_mut("block9.layer0.layer").unwrap()[0] ^= 1;
    assert_eq!(identity(&named), Identity::Altered(topology));
    named.get_mut(FIRST).unwrap()[0] ^= 1;
    assert_eq!(identity(&named), Identity::Other);
    assert_eq!(vendor::usual_blend_scale(Topology::Large).to_f64(), 0.73974609375);
}

#[test]
fn the_published_inputs_are_rebuilt() {
    for sample in SAMPLES {
        let bytes: Vec<u8> = sample.color().into_iter().flat_map(f16::to_le_bytes).collect();
        assert_eq!(format!("{:x}", Sha256::digest(bytes)), sample.input, "{}", sample.name);
    }
}

#[test]
fn an_output_matches_its_digest_only_in_every_value() {
    // A head of zeros leaves the colour as it is.
    let color = SAMPLES[1].color();
    let rgb = color.chunks(4).flat_map(|rgba| &rgba[..3]);
    let bytes: Vec<u8> = rgb.flat_map(|half| half.to_f32().to_le_bytes()).collect();
    assert_eq!(bytes.len(), 786_432);
    let sample = Sample { output: &format!("{:x}", Sha256::digest(bytes)), ..SAMPLES[1] };
    let case = Case { boundaries: Vec::new(), image: IMAGE, lanes: Vec::new() };
    let mut head = vec![f16::ZERO; Field::of_image(IMAGE).size().area() * HEAD_LANES];
    assert_eq!(sample.check(&case, &head).problem, None);
    head[100 * HEAD_LANES] = f16::from_f32(-0.0001);
    assert!(sample.check(&case, &head).problem.is_some());
}
