//! What the tests of every GPU back end share.

use crate::scene::Picture;
use velatura_net::f16;

pub use velatura_net::skip::say_skipped;

/// Every bit, but for which NaN a change of format gives.
#[track_caller]
pub fn assert_same(found: &Picture, expected: &Picture, what: &str) {
    let width = expected.format.bytes_per_pixel() / expected.format.channels();
    let is_nan = |sample: &[u8]| match *sample {
        [a, b] => format!("{:?}", expected.format).ends_with("F16") && f16::from_ne_bytes([a, b]).is_nan(),
        [a, b, c, d] => f32::from_ne_bytes([a, b, c, d]).is_nan(),
        _ => false,
    };
    let samples = found.bytes.chunks(width).zip(expected.bytes.chunks(width)).enumerate();
    let mut wrong = samples.filter(|(_, (a, b))| a != b && !(is_nan(a) && is_nan(b)));
    if let Some((at, (a, b))) = wrong.next() {
        panic!("{what}: {} samples differ, first sample {at}: {a:02x?} for {b:02x?}", 1 + wrong.count());
    }
}
