use crate::support::*;
use proptest::prelude::*;
use std::path::PathBuf;
use tempfile::TempDir;
use velatura_net::Topology;
use velatura_net::files::{self, Format};

const LARGE: (&str, Topology) = ("WEIGHTS_HT", Topology::Large);
const SMALL: (&str, Topology) = ("WEIGHTS_CC_SMALL_FP8", Topology::Small);
/// Where the one section lies in the file, and in memory.
const SECTION: u64 = 0x200;
const ADDRESS: u32 = 0x5000;
/// Marks a name as text, and an entry as a further table.
const HIGH: u32 = 1 << 31;

/// A PE file with these containers as resources of type `kind`.
fn dll(resources: &[(&str, Topology)], kind: u32, wide: bool) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("renamed.bin");
    let words =
        |at: u64, words: &[u32]| put(&path, at, &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());

    // A table is 16 bytes that end in its counts of named and numbered entries, and then the entries.
    words(SECTION + 12, &[1 << 16, kind, HIGH | 24]);
    words(SECTION + 24 + 12, &[resources.len() as u32]);
    let mut end = SECTION + 0x400;
    for (index, (name, topology)) in resources.iter().enumerate() {
        let (own, start) = (0x100 * (index as u32 + 1), end.next_multiple_of(16));
        end = put_container(&path, start, &listing(*topology)).1;
        words(SECTION + 40 + 8 * index as u64, &[HIGH | (own + 40), HIGH | own]);
        let data_entry = [ADDRESS + (start - SECTION) as u32, (end - start) as u32];
        words(SECTION + u64::from(own) + 12, &[1 << 16, 1033, own + 24, data_entry[0], data_entry[1]]);
        let name = [name.len() as u16].into_iter().chain(name.encode_utf16());
        put(&path, SECTION + u64::from(own) + 40, &name.flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    }

    let size = (end - SECTION) as u32;
    let (machine, magic, directories) = if wide { (0x8664, 0x20b, 112) } else { (0x14c, 0x10b, 96) };
    let optional_len = directories + 16 * 8;
    put(&path, 0, b"MZ");
    words(
        0x3c,
        &[0x40, u32::from_le_bytes(*b"PE\0\0"), 1 << 16 | machine, 0, 0, 0, 0x2022 << 16 | optional_len, magic],
    );
    words(0x58 + u64::from(directories) - 4, &[16, 0, 0, 0, 0, ADDRESS, size]);
    put(&path, 0x58 + u64::from(optional_len), b".rsrc");
    words(0x58 + u64::from(optional_len) + 8, &[size, ADDRESS, size, SECTION as u32]);
    (folder, path)
}

#[test]
fn large_is_the_default_and_small_can_be_chosen() {
    let (_folder, path) = dll(&[SMALL, LARGE], 10, true);
    for (wanted, expected) in [(None, Topology::Large), (Some(Topology::Small), Topology::Small)] {
        let (records, format) = files::read(&path, wanted).unwrap();
        assert_eq!((records.topology(), format), (expected, Format::Dll(vec![Topology::Large, Topology::Small])));
    }
}

#[test]
fn a_dll_with_one_model_gives_that_one_only() {
    let (_folder, path) = dll(&[SMALL], 10, false);
    assert_eq!(files::read(&path, None).unwrap().0.topology(), Topology::Small);
    mentions(&files::read(&path, Some(Topology::Large)).err().unwrap().problem, &["only the small"]);
}

#[test]
fn other_dlls_are_refused() {
    refused(&dll(&[("WEIGHTS", Topology::Small)], 10, true).1, &["renamed.bin", "no resource WEIGHTS_HT"]);
    refused(&dll(&[SMALL], 3, true).1, &["renamed.bin", "no resource WEIGHTS_HT"]);
}

#[test]
fn a_truncated_dll_is_refused() {
    let (_folder, path) = dll(&[SMALL], 10, true);
    resize(&path, 50_000_000);
    refused(&path, &["renamed.bin", "cut short", "record block"]);
    for len in [0x600, 0x500, 0x310, 0x200, 0x100, 0x40] {
        resize(&path, len);
        refused(&path, &["renamed.bin", "cut short"]);
    }
}

#[test]
fn damaged_tables_never_panic() {
    let (folder, path) = dll(&[SMALL], 10, true);
    let fields = [0x3c..0x5a, 0xc4..0xe0, 0x150..0x160, 0x20c..0x230, 0x30c..0x32c];
    let at = prop::sample::select(fields.into_iter().flatten().step_by(2).collect::<Vec<u64>>());
    for_all(150, (at, awkward_number().prop_map(|number| number as u32)), |(at, word)| {
        patched(&path, at, &word.to_le_bytes(), || whole_or_refused(&path, folder.path()));
    });
}
