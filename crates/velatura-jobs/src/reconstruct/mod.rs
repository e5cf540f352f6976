//! A ray tracer's noisy frames in; clean, and perhaps larger, frames out.
//!
//! Each module uses only those above it in this list.
//!
//! | module | job |
//! | --- | --- |
//! | `request`, `plan`, `cameras` | what is asked for, each frame's output, and what is known of its camera |
//! | `layer`, `mend`, `passes` | a file's passes, in the filters' conventions |
//! | `cuts`, `seed`, `reverse` | what two frames tell: a cut, noise that repeats, and motion in reverse |
//! | `schedule` | the frames in the order of filtering, which looks ahead at the start of a shot |
//! | `filters`, `neural`, `output` | the stages |
//! | `sequence` | a whole job |
//! | `script` | the script for Blender |

mod cameras;
mod cuts;
mod filters;
mod layer;
mod mend;
mod neural;
mod output;
mod passes;
mod plan;
mod request;
mod reverse;
mod schedule;
mod script;
mod seed;
mod sequence;

pub use request::{FilterSettings, Reconstruction};
pub use script::write_blender_script;
