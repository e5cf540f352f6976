use crate::support::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use tempfile::TempDir;
use velatura_net::check::golden;
use velatura_net::{Topology, files};

const LEN: u64 = 113_887_490;

/// A small model of zeros in one stage, as other tools write it: in lower case, and without `parameter`.
fn one_stage(file: &str) -> (TempDir, Value) {
    static SHA256: LazyLock<String> = LazyLock::new(|| {
        let mut hasher = Sha256::new();
        std::io::copy(&mut std::io::Read::take(std::io::repeat(0), LEN), &mut hasher).unwrap();
        format!("{:x}", hasher.finalize())
    });
    let mut end = 0;
    let tensor = |(name, len): (String, u64)| {
        end += len;
        json!({ "name": name, "stage": "all", "stageOffset": end - len, "byteLength": len })
    };
    let manifest = json!({
        "totals": { "blockCount": 31 },
        "stages": [{ "id": "all", "file": "all.bin", "packedByteLength": LEN, "sha256": *SHA256 }],
        "tensors": listing(Topology::Small).into_iter().map(tensor).collect::<Vec<_>>(),
    });
    let folder = TempDir::new().unwrap();
    fs::create_dir_all(folder.path().join(file).parent().unwrap()).unwrap();
    resize(&folder.path().join(file), LEN);
    save(folder.path(), &manifest);
    (folder, manifest)
}

fn count(path: &Path) -> usize {
    files::read(path, None).unwrap().0.iter().count()
}

#[test]
fn what_is_written_reads_back_and_is_never_overwritten() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("new/model");
    files::directory::write(&TEST_SMALL, &path).unwrap();
    mentions(&files::directory::write(&TEST_SMALL, &path).unwrap_err().problem, &["not empty"]);
    assert!(golden::is_test_model(&files::read(&path, None).unwrap().0.digest()));
    assert_eq!(fs::read_dir(&path).unwrap().count(), 2);
    let manifest = load(&path);
    let sha256 = format!("{:X}", Sha256::digest(fs::read(path.join("model/block30.bin")).unwrap()));
    assert_eq!((&manifest["totals"]["blockCount"], &manifest["stages"][30]["sha256"]), (&json!(31), &json!(sha256)));
    let last = &manifest["tensors"][76];
    assert_eq!(
        json!([last["block"], last["layer"], last["parameter"], last["byteLength"]]),
        json!([30, 0, "blend_scale", 2])
    );
}

#[test]
fn files_in_memory_read_as_the_directory_does() {
    let folder = TempDir::new().unwrap();
    files::directory::write(&TEST_SMALL, folder.path()).unwrap();
    let names = (0..31).map(|block| format!("model/block{block:02}.bin")).chain(["manifest.json".into()]);
    let all: Vec<_> = names.map(|name| (fs::read(folder.path().join(&name)).unwrap(), name)).collect();
    let read = |some: &[(Vec<u8>, String)], rename: fn(&str) -> String| {
        let names: Vec<_> = some.iter().map(|(_, name)| rename(name)).collect();
        files::read_picked(names.iter().zip(some).map(|(name, (bytes, _))| (name.as_str(), bytes.as_slice())))
    };
    let (records, _, first) = read(&all, |name| format!("my model\\{name}")).unwrap();
    assert!(golden::is_test_model(&records.digest()) && first == Path::new("my model/manifest.json"));
    assert_eq!(read(&all, |name| name.replace("model/", "")).unwrap().1, files::Format::Directory);

    let refusal = |some, rename| read(some, rename).err().unwrap().to_string();
    mentions(&refusal(&all[1..], str::to_owned), &["block00.bin", "not among the files"]);
    mentions(&refusal(&all[..31], str::to_owned), &["manifest.json", "not among the 31 files"]);
    mentions(&refusal(&[], str::to_owned), &["not among the 0 files"]);
    mentions(&refusal(&all[..1], str::to_owned), &["block00.bin", "is not a model"]);
    mentions(&refusal(&all, |_| "same".into()), &["twice"]);
}

#[test]
fn manifests_as_people_save_them() {
    let (folder, manifest) = one_stage("model/sub folder/all.bin");
    let mut manifest = with(&manifest, "/stages/0/file", json!(".\\sub folder\\all.bin"));
    (manifest["comment"], manifest["totals"]["blockCount"]) = (json!("café"), json!(31.0));
    manifest["stages"][0]["packedByteLength"] = json!(LEN.to_string());
    let text = format!("\u{feff}{manifest:#}\n").replace('\n', "\r\n");
    let wide = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<_>>();
    let latin1 = text.chars().skip(1).map(|c| c as u8).collect();
    let path = folder.path().join("manifest.json");
    for bytes in [text.clone().into_bytes(), wide(u16::to_le_bytes), wide(u16::to_be_bytes), latin1] {
        fs::write(&path, bytes).unwrap();
        assert_eq!(count(&path), 77);
    }
}

#[test]
fn stages_may_lie_beside_the_manifest_and_blend_scale_may_be_absent() {
    let (folder, mut manifest) = one_stage("all.bin");
    manifest["tensors"].as_array_mut().unwrap().pop();
    save(folder.path(), &manifest);
    assert_eq!(count(folder.path()), 76);
}

#[test]
fn wrong_manifests_are_named() {
    let (folder, manifest) = one_stage("model/all.bin");
    let record = "block1.layer0.layer";
    let leaving = ["../all.bin", "..\\..\\x", "a/../../../x", "/all.bin", "C:\\all.bin", "\\\\server\\share\\x"];
    let mut cases: Vec<(&str, Value, Vec<&str>)> = vec![
        ("/stages/0/packedByteLength", json!(u64::MAX), vec!["stage \"all\"", "claims"]),
        ("/stages/0/sha256", json!("abc"), vec!["stage \"all\"", "64 hexadecimal"]),
        ("/tensors/1/byteLength", json!(u64::MAX), vec![record, "do not fit"]),
        ("/tensors/1/byteLength", json!(LEN / 2), vec![record, "should have"]),
        ("/tensors/1/byteLength", json!(-1), vec![record, "byteLength should be a whole number"]),
        ("/tensors/1/stageOffset", json!(LEN), vec![record, "do not fit"]),
        ("/tensors/1/stage", json!("other"), vec![record, "id of a stage"]),
        ("/tensors/1/name", json!("other"), vec![record, "missing"]),
        ("/totals/blockCount", json!(500), vec!["500 blocks"]),
        ("/totals/blockCount", json!(71), vec!["block2.layer0.layer"]),
    ];
    cases.extend(leaving.map(|path| ("/stages/0/file", json!(path), vec!["stage \"all\"", "leaves the directory"])));
    for (pointer, value, parts) in cases {
        save(folder.path(), &with(&manifest, pointer, value));
        refused(folder.path(), &[&parts[..], &["manifest.json"]].concat());
    }
    fs::write(folder.path().join("manifest.json"), "[".repeat(100_000)).unwrap();
    refused(folder.path(), &["manifest.json", "not valid JSON"]);
    resize(&folder.path().join("manifest.json"), 1 << 34);
    refused(folder.path(), &["manifest.json", "at most"]);
}

#[test]
fn wrong_stages_are_named() {
    let (folder, _) = one_stage("model/all.bin");
    let stage = folder.path().join("model/all.bin");
    patched(&stage, 5, &[1], || refused(folder.path(), &["all.bin", "SHA-256", "block0.layer0.layer"]));
    resize(&stage, LEN - 3);
    refused(folder.path(), &["all.bin", "has 113887487 bytes", "block30.layer0.layer"]);
    resize(&stage, 1 << 34);
    refused(folder.path(), &["all.bin", "the manifest says 113887490"]);
    fs::remove_file(&stage).unwrap();
    refused(folder.path(), &["all.bin", "block0.layer0.layer"]);
    fs::create_dir(&stage).unwrap();
    refused(folder.path(), &["all.bin", "not a regular file"]);
}

#[test]
#[cfg(unix)]
fn links_may_lead_to_the_directory_but_not_out_of_it() {
    use std::os::unix::fs::symlink;
    let ((real, manifest), other) = (one_stage("all.bin"), TempDir::new().unwrap());
    symlink(real.path(), other.path().join("link")).unwrap();
    assert_eq!(count(&other.path().join("link")), 77);
    save(other.path(), &with(&manifest, "/stages/0/file", json!("link/all.bin")));
    refused(other.path(), &["all.bin", "leaves the directory"]);
}

#[test]
fn damaged_manifests_never_panic() {
    let (folder, manifest) = one_stage("model/all.bin");
    for_all(300, damaged(&manifest), |damaged| {
        save(folder.path(), &damaged);
        whole_or_refused(folder.path(), folder.path());
    });
}
