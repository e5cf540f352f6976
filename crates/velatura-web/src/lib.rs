//! The module behind the pages in `site/`. `cargo xtask web` builds both; see docs/browser.md.

#[cfg(target_family = "wasm")]
mod exports;
pub mod parity;
