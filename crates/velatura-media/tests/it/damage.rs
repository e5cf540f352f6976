use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use velatura_media::Depth;
use velatura_media::image::Format;

use crate::{encode, open, picture};

const FORMATS: [Format; 5] = [Format::Png, Format::Jpeg, Format::WebP, Format::Tiff, Format::Exr];

fn file(format: Format) -> Vec<u8> {
    encode(&picture(40, 40, Depth::U8), format).0
}

#[test]
fn a_file_cut_short_is_an_error() {
    for format in FORMATS {
        let bytes = file(format);
        for tenths in 1..10 {
            let error = open(&bytes[..bytes.len() * tenths / 10]).err();
            assert!(error.is_some_and(|error| error.cause.contains("cut short")), "{format} at {tenths} tenths");
        }
    }
}

#[test]
fn an_absurd_size_is_refused_from_the_header() {
    let mut png = Vec::new();
    drop(png::Encoder::new(&mut png, 60000, 60000).write_header());
    let mut jpeg = file(Format::Jpeg);
    let frame = jpeg.windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap();
    jpeg[frame + 5..frame + 9].copy_from_slice(&[0xEA, 0x60, 0xEA, 0x60]);
    let mut exr = file(Format::Exr);
    let window = exr.windows(10).position(|name| name == b"dataWindow").unwrap() + "dataWindow\0box2i\0".len() + 4;
    exr[window + 8..window + 12].copy_from_slice(&69999i32.to_le_bytes());
    for (bytes, size) in [(png, "60000x60000"), (jpeg, "60000x60000"), (exr, "70000x40")] {
        let cause = open(&bytes).unwrap_err().cause;
        assert!(cause.contains(size) && cause.contains("the limit is"), "{cause}");
    }
}

#[test]
fn other_files_are_named() {
    for (bytes, name) in [(&b"\0\0\0\x18ftypheic"[..], "HEIC"), (b"", "empty"), (b"<html>", "not a PNG")] {
        assert!(open(bytes).unwrap_err().cause.contains(name));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_file_gives_a_picture_or_a_cause(format in 0..5usize, changes in prop::collection::vec((0..400usize, any::<u8>()), 1..4)) {
        let mut bytes = file(FORMATS[format]);
        changes.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        match open(&bytes) {
            Ok(image) => prop_assert_eq!(image.samples.count(), image.width * image.height),
            Err(error) => prop_assert!(!error.cause.contains("gave up"), "a decoder panicked"),
        }
    }
}
