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
    unless_required("VELATURA_REQUIRE_WGPU", "there is no wgpu adapter");
}

/// Skips a test that found no CUDA device that it could run on, or fails it if `VELATURA_REQUIRE_CUDA` is set.
///
/// A device that is there and fails is no reason to call this.
pub fn no_cuda(why: &str) {
    unless_required("VELATURA_REQUIRE_CUDA", why);
}

/// Skips a test for want of something, or fails it if the environment has `variable`.
pub fn unless_required(variable: &str, why: &str) {
    assert!(std::env::var_os(variable).is_none(), "{variable} is set, but {why}");
    say_skipped(why);
}
