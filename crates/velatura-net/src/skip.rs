//! How the tests of every crate say that they could not run.

use std::io::Write;

/// Names the running test and the reason. It writes past the harness, which would swallow `eprintln!`.
pub fn say_skipped(why: &str) {
    let line = format!("SKIPPED {}: {why}\n", std::thread::current().name().unwrap_or("a test"));
    // With standard error closed, there is nobody to tell.
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// Skips a test that found no wgpu adapter, or fails it if `VELATURA_REQUIRE_WGPU` is set.
pub fn no_adapter() {
    assert!(std::env::var_os("VELATURA_REQUIRE_WGPU").is_none(), "there is no wgpu adapter");
    say_skipped("there is no wgpu adapter");
}
