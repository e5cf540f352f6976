use crate::support::*;
use proptest::prelude::*;
use std::fs::{self, File};
use std::path::PathBuf;
use tempfile::TempDir;
use velatura_net::Topology;
use velatura_net::check::golden;
use velatura_net::files::{self, Format};
use velatura_net::layout::{self, Role};

/// The file, where each record's data lies, and the file's length.
fn container(records: &[(String, u64)]) -> (TempDir, PathBuf, Vec<u64>, u64) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("weights.txt");
    let (places, len) = put_container(&path, 0, records);
    (folder, path, places, len)
}

#[test]
fn what_is_written_has_the_published_size_and_reads_back() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("model.dll");
    files::container::write(&TEST_SMALL, &mut File::create(&path).unwrap()).unwrap();
    assert_eq!(fs::metadata(&path).unwrap().len(), 113_893_343);
    let (records, format) = files::read(&path, None).unwrap();
    assert_eq!(format, Format::Container);
    assert!(golden::is_test_model(&records.digest()));
}

#[test]
fn any_order_missing_pads_and_other_records_are_accepted() {
    let unpadded = |record: &layout::RecordLayout| (record.name(), record.unpadded_len() as u64);
    let mut records: Vec<_> = layout::records(Topology::Large).iter().rev().map(unpadded).collect();
    records.insert(0, ("notes".into(), 6));
    let (_folder, path, places, _) = container(&records);
    put(&path, *places.last().unwrap(), b"first");
    let (found, _) = files::read(&path, None).unwrap();
    assert_eq!((found.topology(), found.iter().count()), (Topology::Large, 153));
    assert!(found.iter().next().unwrap().1.starts_with(b"first"));
    let error = files::read(&path, Some(Topology::Small)).err().unwrap();
    mentions(&error.problem, &["only the large"]);
}

#[test]
fn wrong_sets_of_records_are_named() {
    type Change = fn(&mut Vec<(String, u64)>);
    let cases: [(Change, &[&str]); 6] = [
        (|records| records[3].1 += 2, &["block3.layer0.layer", "should have"]),
        (|records| records[3].1 = 1 << 33, &["block3.layer0.layer", "8589934592 bytes"]),
        (|records| drop(records.remove(5)), &["block5.layer0.layer", "missing"]),
        (|records| records.push(records[2].clone()), &["block2.layer0.layer", "twice"]),
        (|records| records.push(("block90.layer0.layer".into(), 2)), &["91 blocks"]),
        (|records| *records = vec![("encoder.weight".into(), 64)], &["not a model of this network"]),
    ];
    for (change, parts) in cases {
        let mut records = listing(Topology::Small);
        change(&mut records);
        refused(&container(&records).1, &[parts, &["weights.txt"]].concat());
    }
}

#[test]
fn absurd_lengths_are_named() {
    let (_folder, path, places, _) = container(&listing(Topology::Small));
    let (sizes, name_len) = (places[1] - 28, places[0] + listing(Topology::Small)[0].1 + 20);
    let all_three = |len: u64| [len.wrapping_add(40), len.wrapping_add(40), len].map(u64::to_le_bytes).concat();
    let cases: [(u64, &[u8], &[&str]); 5] = [
        (0, &[0xff; 8], &["18446744073709551615", "cut short"]),
        (name_len, &[0xff; 8], &["after block0.layer0.layer", "claims a name"]),
        (sizes, &[0xff; 8], &["block1.layer0.layer", "disagree"]),
        (sizes, &all_three(1 << 60), &["block1.layer0.layer", "cut short"]),
        (sizes, &all_three(u64::MAX - 3), &["block1.layer0.layer", "disagree"]),
    ];
    for (at, bytes, parts) in cases {
        patched(&path, at, bytes, || refused(&path, parts));
    }
}

#[test]
fn non_finite_parameters_are_named() {
    let (_folder, path, places, _) = container(&listing(Topology::Small));
    let record = &layout::records(Topology::Small)[1];
    for (role, bytes) in
        [(Role::Prior, &[0x00, 0x7c][..]), (Role::FfnSkip, &[0x01, 0xfe]), (Role::Scales, &f32::NAN.to_le_bytes())]
    {
        let offset = record.parts.iter().find(|part| part.role == role).unwrap().bytes.start;
        let parts = ["weights.txt", "block1.layer0.layer", &format!("NaN parameter at byte {offset}")];
        patched(&path, places[1] + offset as u64, bytes, || refused(&path, &parts));
    }
}

#[test]
fn foreign_files_say_what_they_are() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("model.bin");
    let cases: [(&[u8], &str); 6] = [
        (b"", "is empty"),
        (b"\x89PNG\r\n\x1a\n and the rest of a picture", "is not a model"),
        (b"PK\x03\x04", "unpack it"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (b"{\"name\": \"a web page\"}", "not a model's manifest"),
        (b"MZ", "DLL that is cut short"),
    ];
    for (bytes, part) in cases {
        fs::write(&path, bytes).unwrap();
        refused(&path, &["model.bin", part]);
    }
    refused(folder.path(), &["no manifest.json"]);
}

#[test]
fn every_truncation_is_refused_and_names_a_record() {
    let records = listing(Topology::Small);
    for_all(64, (1..records.len(), -70..70i64), |(record, shift)| {
        let (_folder, path, places, len) = container(&records);
        resize(&path, places[record].saturating_add_signed(shift).min(len - 1));
        refused(&path, &["weights.txt", "cut short", "block"]);
    });
}

#[test]
fn damaged_headers_never_panic() {
    let (folder, path, places, _) = container(&listing(Topology::Small));
    let bytes = (awkward_number(), 1..=8usize).prop_map(|(number, len)| number.to_le_bytes()[..len].to_vec());
    for_all(200, (prop::sample::select(places), 8..64u64, bytes), |(data, back, bytes)| {
        patched(&path, data.saturating_sub(back), &bytes, || whole_or_refused(&path, folder.path()));
    });
}
