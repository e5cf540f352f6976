//! All that differs between a desktop and a browser. Each gives these items:
//!
//! | item | does |
//! | --- | --- |
//! | `BACKENDS`, `HAS_FILES`, `SOURCES` | the back ends on offer, whether there is a file system, and what can be opened |
//! | `STILL_NAMES`, `CLIP_NAMES`, `CLIP_EXTENSION`, `typed_path` | what can be saved, and the path for a typed name |
//! | `exists`, `full_path`, `whereabouts` | whether a name is taken, its form for any folder, and where it is in words |
//! | `offload` | runs slow work where it does not hold up the interface, if there is such a place |
//! | `from_device` | waits for what one of wgpu's callbacks sends |
//! | `build_pass`, `host` | builds the pass, or a renderer for another back end |
//! | `pick`, `pick_target`, `dropped` | asks the user for a file to read or to write, or takes a dropped one |
//! | `open_model`, `open_image`, `open_gltf`, `next_text` | reads files; the last waits until one differs from a text |
//! | `open_video`, `video_extension`, `open_preset`, `save_preset` | video and presets, which a browser refuses |
//! | `save_still`, `save_text`, `ClipWriter` | writes files |

#[cfg(target_arch = "wasm32")]
mod browser;
#[cfg(not(target_arch = "wasm32"))]
mod desktop;
mod formats;

#[cfg(target_arch = "wasm32")]
pub use browser::*;
#[cfg(not(target_arch = "wasm32"))]
pub use desktop::*;
pub use formats::decode_image;

/// The system has no dialog for files, or a browser has refused to show one.
pub struct NoDialog;
