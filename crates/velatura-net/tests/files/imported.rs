use crate::support::*;
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use velatura_net::Topology;
use velatura_net::check::golden;
use velatura_net::files::{self, Format};

/// Users have files in this format, so this test never changes.
#[test]
fn version_1_opens_and_its_damage_is_noticed() {
    let folder = TempDir::new().unwrap();
    let (path, records) = (folder.path().join("imported.model"), listing(Topology::Small));
    let digests = records.iter().flat_map(|(_, len)| Sha256::digest(vec![0; *len as usize]));
    put(&path, 0, b"VELATURA\x01\0\0\0\x06\0\0\0my.dll");
    put(&path, 22, &Sha256::digest(digests.collect::<Vec<_>>()));
    let (places, _) = put_container(&path, 54, &records);
    let (found, format) = files::read(&path, None).unwrap();
    assert_eq!((found.topology(), format), (Topology::Small, Format::Imported("my.dll".into())));

    patched(&path, places[4], &[1], || refused(&path, &["imported.model", "checksum"]));
    patched(&path, 8, &[2], || refused(&path, &["format 2", "newer"]));
    patched(&path, 12, &[0xff; 4], || refused(&path, &["claims a name"]));
    for len in [places[9], 54, 30, 10] {
        resize(&path, len);
        refused(&path, &["imported.model", "cut short"]);
    }
}

#[test]
fn what_is_written_reads_back() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("new/imported.model");
    files::imported::write(&TEST_SMALL, "naïve\n.dll", &path).unwrap();
    let (records, format) = files::read(&path, None).unwrap();
    assert_eq!(format, Format::Imported("naïve.dll".into()));
    assert!(golden::is_test_model(&records.digest()));
    assert_eq!(std::fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}
