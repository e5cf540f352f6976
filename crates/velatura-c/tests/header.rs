//! The committed header is the one that the source gives. `VELATURA_BLESS=1` writes it.

use std::path::Path;

#[test]
fn the_header_is_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let mut generated = Vec::new();
    let builder = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    builder.generate().unwrap().write(&mut generated);
    let (generated, path) = (String::from_utf8(generated).unwrap(), folder.join("include/velatura.h"));
    if std::env::var_os("VELATURA_BLESS").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap();
    assert!(committed.lines().eq(generated.lines()), "the header is stale: VELATURA_BLESS=1 cargo test -p velatura-c");
}
