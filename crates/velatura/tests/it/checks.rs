//! What the tests of every GPU back end share.

use crate::scene::Picture;
use velatura_net::f16;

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
        let (count, Picture { size, format, .. }) = (1 + wrong.count(), expected);
        let (pixel, channel) = (at / format.channels(), at % format.channels());
        let (x, y) = (pixel % size.0 as usize, pixel / size.0 as usize);
        let [a, b] = [a, b].map(|sample| sample.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte)));
        panic!(
            "{count} samples differ, first at {x},{y} in channel {channel} of {format:?}: {a:#x} for {b:#x}. {what}"
        );
    }
}
