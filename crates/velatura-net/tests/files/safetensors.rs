use crate::support::*;
use proptest::prelude::*;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use tempfile::TempDir;
use velatura_net::Topology;
use velatura_net::files::{self, Format};

const PACKED: &str = "dlssnr-WEIGHTS_HT-packed-u8-v2";

/// The header of flat bytes that lie end to end.
fn header(format: &str, tensors: &[(String, u64)]) -> Value {
    let (mut header, mut at) = (json!({ "__metadata__": { "format": format } }), 0);
    for (name, len) in tensors {
        header[name] = json!({ "dtype": "U8", "shape": [len], "data_offsets": [at, at + len] });
        at += len;
    }
    header
}

/// Writes a file of as many zeros as the small model has, and returns its length.
fn put_zeros(path: &Path, header: &Value) -> u64 {
    let text = header.to_string();
    fs::write(path, [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()).unwrap();
    let len = 8 + text.len() as u64 + 113_887_490;
    resize(path, len);
    len
}

#[test]
fn a_packed_file_holds_the_same_model() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("weights");
    let view = |bytes: &'static [u8]| TensorView::new(Dtype::U8, vec![bytes.len()], bytes).unwrap();
    let tensors = TEST_SMALL.iter().map(|(layout, bytes)| (layout.name(), view(bytes)));
    safetensors::serialize_to_file(tensors, Some([("format".into(), PACKED.into())].into()), &path).unwrap();
    let (records, format) = files::read(&path, None).unwrap();
    assert_eq!(format, Format::Safetensors);
    assert!(records.iter().map(|(_, bytes)| bytes).eq(TEST_SMALL.iter().map(|(_, bytes)| bytes)));
}

#[test]
fn other_forms_are_named_with_the_cure() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("other.safetensors");
    let unpacked = |count| (0..count).map(|i| (format!("block{}.layer0.weight{i}", i / 10), 2)).collect::<Vec<_>>();
    for (header, part) in [
        (header("pt", &unpacked(649)), "seems to be MLX-DLSS's logical"),
        (header("dlssnr-weights-1", &unpacked(7)), "is mauri870's"),
        (header("pt", &unpacked(3)), "another network"),
        (json!({}), "another network"),
    ] {
        put_zeros(&path, &header);
        refused(&path, &["other.safetensors", part, "nvngx_dlssnr.dll", PACKED]);
    }
}

#[test]
fn damage_is_named() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("packed.safetensors");
    let whole = header(PACKED, &listing(Topology::Small));
    let len = put_zeros(&path, &whole);
    patched(&path, 0, &[0xff; 4], || refused(&path, &["header of 4294967295 bytes"]));
    patched(&path, 9, b"?", || refused(&path, &["damaged safetensors header"]));
    resize(&path, len - 3);
    refused(&path, &["cut short at record block30.layer0.layer"]);
    resize(&path, 100);
    refused(&path, &["cut short in its safetensors header"]);

    put_zeros(&path, &with(&whole, "/block2.layer0.layer/dtype", json!("I8")));
    refused(&path, &["block2.layer0.layer holds I8"]);
    put_zeros(&path, &header(PACKED, &listing(Topology::Small)[1..]));
    refused(&path, &["block0.layer0.layer", "missing"]);
}

#[test]
fn damaged_headers_never_panic() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("packed.safetensors");
    for_all(64, (damaged(&header(PACKED, &listing(Topology::Small))), any::<bool>()), |(header, is_cut)| {
        let len = put_zeros(&path, &header);
        resize(&path, if is_cut { len / 2 } else { len });
        whole_or_refused(&path, folder.path());
    });
}
