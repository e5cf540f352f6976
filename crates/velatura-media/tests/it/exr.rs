use std::io::Cursor;

use exr::meta::attribute::Chromaticities;
use exr::prelude::*;
use velatura_media::colour::{Primaries, transform};
use velatura_media::image::{Choice, Format, Window};
use velatura_media::{Depth, Samples};

use crate::{again, encode, open, open_with};

/// A file of 2x1 pixels at (1, 1) in a frame of 4x3, whose channel number `n` holds `n / 8` and NaN.
fn file(names: &[&str], chromaticities: Option<[[f32; 2]; 4]>) -> Vec<u8> {
    let plane = |n: usize| FlatSamples::F32(vec![n as f32 / 8.0, f32::NAN]);
    let channels = AnyChannels::sort(names.iter().zip(1..).map(|(&name, n)| AnyChannel::new(name, plane(n))).collect());
    let attributes = LayerAttributes::default().with_position(Vec2(1, 1));
    let mut image = Image::from_layer(Layer::new((2, 1), attributes, Encoding::SMALL_LOSSLESS, channels));
    image.attributes.display_window = IntegerBounds::from_dimensions((4, 3));
    image.attributes.chromaticities = chromaticities.map(|points| {
        let [red, green, blue, white] = points.map(|[x, y]| Vec2(x, y));
        Chromaticities { red, green, blue, white }
    });
    let mut bytes = Cursor::new(Vec::new());
    image.write().to_buffered(&mut bytes).unwrap();
    bytes.into_inner()
}

const LAYERED: &[&str] = &[
    "V.Albedo.R",
    "V.Albedo.G",
    "V.Albedo.B",
    "V.Combined.R",
    "V.Combined.G",
    "V.Combined.B",
    "V.Vector.X",
    "V.Vector.Y",
];

#[test]
fn the_main_layer_is_the_default_and_others_can_be_chosen() {
    let bytes = file(LAYERED, None);
    let main = open(&bytes).unwrap();
    assert_eq!(main.samples.get(0), [0.5, 0.625, 0.75, 1.0]);
    assert_eq!(main.notes, ["using the layer V.Combined; the layers to choose among are V.Albedo, V.Combined"]);
    let layer = |name: &str| open_with(&bytes, &Choice { layer: Some(name.into()), page: None });
    assert_eq!(layer("albedo").unwrap().samples.get(0), [0.125, 0.25, 0.375, 1.0]);
    assert!(layer("Vector").unwrap_err().cause.contains("it has V.Albedo, V.Combined"));
    assert!(open(&file(&["Z"], None)).unwrap_err().cause.contains("its channels: Z"));
}

#[test]
fn a_result_replaces_one_layer_and_keeps_the_windows() {
    let image = open(&file(LAYERED, None)).unwrap();
    let back = again(&image.with_result(Samples::F32(vec![[9.0, 8.0, 7.0, 1.0]; 2])), Format::Exr);
    assert_eq!(back.samples.get(1), [9.0, 8.0, 7.0, 1.0]);
    assert_eq!((back.window(), back.frame_size()), (Window { origin: [1, 1], width: 2, height: 1 }, [4, 3]));
    let beside = Window { origin: [0, 1], width: 2, height: 1 };
    assert_eq!(back.channels().get("Vector.X", beside, -1.0), Some(vec![-1.0, 0.875]));
    assert_eq!(back.channels().get("V.Albedo.G", beside, -1.0), Some(vec![-1.0, 0.25]));
}

#[test]
fn other_formats_show_the_display_window_in_srgb() {
    let (bytes, notes) = encode(&open(&file(LAYERED, None)).unwrap(), Format::WebP);
    let shown = open(&bytes).unwrap();
    let mut expected = vec![[0, 0, 0, 255]; 12];
    expected[5] = [188, 207, 225, 255];
    assert_eq!((shown.width, shown.samples), (4, Samples::U8(expected)));
    assert_eq!(notes.len(), 3, "{notes:?}");
}

#[test]
fn other_primaries_are_rendered_in_rec_709_and_kept() {
    let aces_cg = [[0.713, 0.293], [0.165, 0.83], [0.128, 0.044], [0.32168, 0.33767]];
    let red = transform(&Primaries(aces_cg).gamut().unwrap().to_709, [1.0, 0.0, 0.0]);
    assert!(red.iter().zip([1.7051, -0.1303, -0.024]).all(|(a, b)| (a - b).abs() < 1e-3), "{red:?}");

    let image = open(&file(&["R", "G", "B"], Some(aces_cg))).unwrap();
    assert_eq!(image.with_result(image.working().into_owned()).samples.get(0), image.samples.get(0));
    let lifted = image.working().map(Depth::F32, |pixel| pixel.map(|value| value + 1.0));
    let back = again(&image.with_result(lifted), Format::Exr);
    assert!(back.samples.get(0).iter().zip([1.125, 1.25, 1.375]).all(|(a, b)| (a - b).abs() < 1e-4));
    assert!(back.samples.get(1)[0].is_nan());
    assert_ne!(back.working().get(0), back.samples.get(0));
}
