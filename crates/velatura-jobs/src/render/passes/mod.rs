//! What a renderer wrote beside each frame of a sequence: motion, and depth.

mod files;
mod timeline;

pub use files::{Guides, PassFiles};
pub use timeline::Timeline;
