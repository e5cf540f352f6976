//! Pictures, folders, numbered sequences and video.
//!
//! Each module uses only those above it in this list.
//!
//! | module | job |
//! | --- | --- |
//! | `request` | what is asked for |
//! | `context` | that and the observer, for every thread |
//! | `memory` | whether a large picture fits |
//! | `session` | the model and the renderer |
//! | `inputs`, `overlays`, `passes` | what is read |
//! | `plan` | each input's output |
//! | `picture`, `stills` | one picture through the renderer, and many |
//! | `folder`, `video`, `assembly` | pictures into pictures, a video into anything, and pictures into a video |
//! | `run`, `share` | a whole job, in one process or in many |

mod assembly;
mod context;
mod folder;
mod inputs;
mod memory;
mod overlays;
mod passes;
mod picture;
mod plan;
mod request;
mod run;
mod session;
mod share;
mod stills;
mod video;

pub use request::{FixtureWriter, Render};
pub use share::{Share, ShareGroup};
