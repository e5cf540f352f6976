//! Videos through the renderer. Each module uses only those above it in this list.
//!
//! | module | job |
//! | --- | --- |
//! | `compare`, `feed` | comparisons of planes, and the reading thread |
//! | `opened` | a source, and what will be made of it |
//! | `first_release`, `fingerprint` | which unfinished render a job may continue |
//! | `pictures`, `output` | where frames go |
//! | `flow` | the three threads |
//! | `segments` | cutting a video for other processes, and joining what they leave |
//! | `render` | one video from start to end |

mod compare;
mod feed;
mod fingerprint;
mod first_release;
mod flow;
mod opened;
mod output;
mod pictures;
mod render;
mod segments;

pub use fingerprint::prepare_model;
pub use render::{record, render, run};
pub use segments::{Segment, Segments, cut, join};
