//! Files made by hand, from the formats' descriptions. Models are zeros, so their files are sparse and quick to make.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::LazyLock;
use velatura_net::{Records, Topology, files, generate, layout};

pub static TEST_SMALL: LazyLock<Records> = LazyLock::new(|| generate::records(Topology::Small, 1));

/// The name and the length of each record.
pub fn listing(topology: Topology) -> Vec<(String, u64)> {
    layout::records(topology).iter().map(|record| (record.name(), record.byte_len() as u64)).collect()
}

/// Writes a container of zeros at `start`. Returns where each record's data lies, and the container's end.
pub fn put_container(path: &Path, start: u64, records: &[(String, u64)]) -> (Vec<u64>, u64) {
    let (mut at, mut places) = (start + 8, Vec::new());
    for (name, len) in records {
        let sizes = [len + 40, len + 40, *len].map(u64::to_le_bytes).concat();
        let header = [&(name.len() as u64).to_le_bytes(), name.as_bytes(), &sizes, &1u32.to_le_bytes()].concat();
        let data = at + header.len() as u64;
        put(path, at, &header);
        put(
            path,
            data + len,
            &[&0u64.to_le_bytes(), &1u64.to_le_bytes(), &(*len as u32 / 2).to_le_bytes()[..]].concat(),
        );
        places.push(data);
        at = data + len + 20;
    }
    put(path, start, &(at - start).to_le_bytes());
    (places, at)
}

fn open(path: &Path, at: u64) -> File {
    let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path).unwrap();
    file.seek(SeekFrom::Start(at)).unwrap();
    file
}

pub fn put(path: &Path, at: u64, bytes: &[u8]) {
    open(path, at).write_all(bytes).unwrap();
}

pub fn resize(path: &Path, len: u64) {
    open(path, 0).set_len(len).unwrap();
}

/// Runs `body` with `bytes` at `at`, and then mends the file.
pub fn patched<T>(path: &Path, at: u64, bytes: &[u8], body: impl FnOnce() -> T) -> T {
    let mut before = vec![0; bytes.len()];
    open(path, at).read_exact(&mut before).unwrap();
    put(path, at, bytes);
    let result = body();
    put(path, at, &before);
    result
}

pub fn save(directory: &Path, manifest: &Value) {
    fs::write(directory.join("manifest.json"), manifest.to_string()).unwrap();
}

pub fn load(directory: &Path) -> Value {
    serde_json::from_slice(&fs::read(directory.join("manifest.json")).unwrap()).unwrap()
}

/// `manifest` with one value replaced; null stands for an absent one.
pub fn with(manifest: &Value, pointer: &str, value: Value) -> Value {
    let mut manifest = manifest.clone();
    *manifest.pointer_mut(pointer).unwrap() = value;
    manifest
}

#[track_caller]
pub fn mentions(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

/// The model at `path` is refused, with a message that has all these parts.
#[track_caller]
pub fn refused(path: &Path, parts: &[&str]) {
    mentions(&files::read(path, None).err().expect("the model was accepted").to_string(), parts);
}

/// Reading gives a whole model, or a short error on one line about a file below `root`.
pub fn whole_or_refused(path: &Path, root: &Path) {
    match files::read(path, None) {
        Ok((records, _)) => {
            assert!(records.iter().all(|(layout, bytes)| bytes.len() == layout.byte_len()));
            assert!(records.iter().count() + 1 >= layout::records(records.topology()).len());
        }
        Err(error) => is_tidy(&error, root),
    }
}

pub fn is_tidy(error: &files::FileError, root: &Path) {
    assert!(error.path.starts_with(root), "{error}");
    assert!(error.problem.len() < 2000 && !error.to_string().contains(char::is_control), "{error}");
}

/// Tries `cases` values, the same ones in every run.
pub fn for_all<S: Strategy>(cases: u32, strategy: S, property: impl Fn(S::Value)) {
    let config = Config { cases, failure_persistence: None, max_shrink_iters: 64, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let test = |value| {
        property(value);
        Ok(())
    };
    runner.run(&strategy, test).unwrap();
}

/// Lengths that readers get wrong.
pub fn awkward_number() -> impl Strategy<Value = u64> {
    prop_oneof![
        0..300u64,
        any::<u64>(),
        (0..64u32).prop_map(|bit| 1 << bit),
        (0..64u64).prop_map(|less| u64::MAX - less)
    ]
}

/// Any one value of `manifest`, with any other in its place.
pub fn damaged(manifest: &Value) -> impl Strategy<Value = Value> {
    fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
        value.as_object().into_iter().flatten().for_each(|(key, value)| pointers(value, format!("{at}/{key}"), all));
        let items = value.as_array().into_iter().flatten().take(2).enumerate();
        items.for_each(|(index, value)| pointers(value, format!("{at}/{index}"), all));
        all.push(at);
    }
    let mut all = Vec::new();
    pointers(manifest, String::new(), &mut all);
    let odd = json!([null, true, -1, 0.5, 1e300, [], {}, [[]], "", ".", "..", "/", "a\u{0}b", "a\nb", "manifest.json"]);
    let value = prop_oneof![
        awkward_number().prop_map(Value::from),
        prop::sample::select(odd.as_array().unwrap().clone()),
        prop::collection::vec(any::<char>(), 0..400).prop_map(|text| String::from_iter(text).into()),
    ];
    (prop::sample::select(all), value).prop_map(|(pointer, value)| with(manifest, &pointer, value))
}
