//! Video: Y4M directly, and everything else through the user's `ffmpeg`.
//!
//! Frames cross ffmpeg's pipes in NUT, which carries each one's exact timestamp. An encoder writes parts into a folder
//! beside the output, so that a job can be resumed. At the end they are joined with the source's other tracks,
//! and the result is compared with the source.

mod catalogue;
mod choice;
mod clock;
mod codec;
mod decoder;
mod encoder;
pub(crate) mod ffmpeg;
mod layout;
mod mux;
mod nut;
mod opening;
mod parts;
mod probe;
mod recipe;
mod recording;
mod source;
mod stream;
mod survey;
mod tracks;
mod y4m;

pub use codec::{Codec, Container, Quality};
pub use encoder::Encoder;
pub use mux::{Mux, Span};
pub use parts::Parts;
pub use recording::Recording;
pub use source::Source;
pub use stream::{Ratio, Scan, Stream, Tags};
pub use y4m::Y4mWriter;

use std::path::Path;

/// The name that stands for standard input or output.
pub const STANDARD: &str = "-";

/// Seconds added to every timestamp in a NUT stream, which cannot hold negative ones.
const BIAS: i64 = 1000;

/// Whether a file's name says that it is a video.
pub fn has_video_name(path: &Path) -> bool {
    const EXTENSIONS: &str = "3gp avi dv flv gif m2ts m4v mkv mov mp4 mpeg mpg mts mxf nut ogv ts vob webm wmv y4m";
    let extension = path.extension().unwrap_or_default();
    path == Path::new(STANDARD) || EXTENSIONS.split(' ').any(|known| extension.eq_ignore_ascii_case(known))
}
