//! `--upscale` and `--size` for pictures. The library's tests hold the filter's values.

use super::{painted, texture};
use crate::user::User;
use exr::prelude::{
    AnyChannel, AnyChannels, Encoding, FlatSamples, IntegerBounds, Layer, LayerAttributes, Vec2, WritableImage,
};
use velatura_media::Depth;
use velatura_media::image::{Alpha, Window};

#[test]
fn the_plain_enlargement_lies_on_the_picture_that_was_sampled() {
    let user = User::new();
    user.put("in.png", painted(48, 32, Depth::U16, texture));
    for (flags, [width, height]) in
        [("--upscale 2", [96, 64]), ("--upscale 1.3", [62, 42]), ("--size 192x33", [192, 33])]
    {
        let seen = user.run(0, &format!("render in.png -o out.png --overwrite --intensity 0 {flags}"));
        seen.says(&[&format!("48x32 to {width}x{height}, mean change 0.00")]);
        let found = user.image("out.png");
        assert_eq!([found.width, found.height], [width, height]);
        for index in 0..width * height {
            let x = ((index % width) as f32 + 0.5) * 48.0 / width as f32 - 0.5;
            let y = ((index / width) as f32 + 0.5) * 32.0 / height as f32 - 0.5;
            let is_inside = (1.0..46.0).contains(&x) && (1.0..30.0).contains(&y);
            let is_close = found.samples.get(index).iter().zip(texture(x, y)).all(|(a, b)| (a - b).abs() < 5e-4);
            assert!(is_close || !is_inside, "{flags}: {x}, {y}");
        }
    }
}

#[test]
fn folders_masks_passes_and_comparisons_follow_the_size() {
    let user = User::new();
    user.put_photo("in/a.png");
    user.put("in/b.png", painted(10, 40, Depth::U8, texture));
    user.put("left.png", painted(2, 1, Depth::U8, |x, _| [1.0 - x, 1.0, 1.0, 1.0]));
    user.render(0, "in -o plain --upscale 2 --intensity 0");
    let report = user.render(0, "in -o done --upscale 2 --mask left.png --passes 2 --scale 0.5 --json").json();
    let sizes = ["source_width", "source_height", "width", "height"].map(|key| report["files"][1][key].as_u64());
    assert_eq!(sizes, [10, 40, 20, 80].map(Some));
    let [plain, done] = ["plain/a.png", "done/a.png"].map(|name| user.image(name).samples);
    let changed: Vec<_> = (0..96 * 64).filter(|&index| plain.get(index) != done.get(index)).collect();
    assert!(changed.len() > 2000 && changed.iter().all(|index| index % 96 < 48));

    user.render(0, "in/a.png -o side.png --upscale 2 --compare side");
    let side = user.image("side.png");
    assert_eq!((side.width, side.height), (192, 64));
    assert!((0..96).all(|x| side.samples.get(40 * 192 + x) == plain.get(40 * 96 + x)));

    user.render(1, "in -o sized --size 96x64").says(&["b.png: a 10x40 source", "from 10x40 to 40x160", "1 of 2"]);
    assert_eq!(user.names("sized"), ["a.png"]);
}

#[test]
fn a_sequence_keeps_its_history() {
    let user = User::new();
    for number in 0..2 {
        user.put(&format!("f{number}.png"), painted(48, 32, Depth::U8, |x, y| texture(x + number as f32, y)));
    }
    let report = user.render(0, "f#.png -o linked --upscale 2 --motion estimate --json").json();
    assert_eq!(report["files"][1]["history"], true);
    user.render(0, "f#.png -o alone --upscale 2");
    let is_same =
        |name: &str| user.image(&format!("linked/{name}")).samples == user.image(&format!("alone/{name}")).samples;
    assert_eq!([is_same("f0.png"), is_same("f1.png")], [true, false]);
}

/// Little-endian EXIF with the resolution across and down as fractions, and the size of the picture.
fn exif(resolution: [[u32; 2]; 2], [width, height]: [u32; 2]) -> Vec<u8> {
    let entry = |tag: u32, kind: u32, value: u32| [tag | kind << 16, 1, value].map(u32::to_le_bytes).concat();
    let first = [entry(0x011A, 5, 50), entry(0x011B, 5, 58), entry(0x8769, 4, 66)].concat();
    let fractions = resolution.as_flattened().iter().flat_map(|term| term.to_le_bytes()).collect::<Vec<_>>();
    let second = [entry(0xA002, 4, width), entry(0xA003, 4, height)].concat();
    [&b"II*\0\x08\0\0\0\x03\0"[..], &first, &[0; 4], &fractions, &[2, 0], &second, &[0; 4]].concat()
}

#[test]
fn alpha_density_and_exif_follow() {
    let user = User::new();
    let mut image = painted(8, 4, Depth::U8, |x, _| if x < 4.0 { [1.0, 0.0, 0.0, 1.0] } else { [0.0, 1.0, 0.0, 0.0] });
    image.alpha = Alpha::Straight;
    image.metadata.density = Some([300.0, 150.0]);
    image.metadata.exif = Some(exif([[300, 1], [150, 1]], [8, 4]));
    user.put("in.png", image);
    user.render(0, "in.png -o out.png --size 16x12 --intensity 0").says(&["the sides grow unequally"]);
    let found = user.image("out.png");
    assert_eq!(found.metadata.density.map(|density| density.map(f64::round)), Some([600.0, 450.0]));
    assert_eq!(found.metadata.exif, Some(exif([[600_000, 1000], [450_000, 1000]], [16, 12])));
    let row: Vec<_> = (0..16).map(|x| found.samples.get(x)).collect();
    assert!(row.iter().all(|pixel| pixel[3] == 0.0 || pixel[..3] == [1.0, 0.0, 0.0]));
    assert_eq!([6, 7, 8, 9].map(|x| (row[x][3] * 255.0).round()), [255.0, 203.0, 52.0, 0.0]);
}

/// A data window of 4x2 at 1, 3 in a display window of 8x6 at `corner`. Alpha and depth step up half way across.
fn put_exr(user: &User, name: &str, corner: i32) {
    let channel = |name: &str, left: f32, right: f32| {
        AnyChannel::new(name, FlatSamples::F32([left, left, right, right].repeat(2)))
    };
    let channels = ["R", "G", "B", "A"].map(|name| channel(name, 0.0, 1.0)).into_iter().chain([channel("Z", 1.0, 9.0)]);
    let attributes = LayerAttributes::default().with_position(Vec2(1, 3));
    let layer = Layer::new((4, 2), attributes, Encoding::UNCOMPRESSED, AnyChannels::sort(channels.collect()));
    let mut file = exr::prelude::Image::from_layer(layer);
    file.attributes.display_window = IntegerBounds::new((corner, 0), (8, 6));
    file.write().non_parallel().to_file(user.path(name)).unwrap();
}

#[test]
fn both_windows_of_an_exr_its_pixel_aspect_and_its_other_channels_follow() {
    let user = User::new();
    put_exr(&user, "in.exr", -2);
    user.render(0, "in.exr -o out.exr --size 16x18").says(&["4x2 to 8x6", "repeating pixels"]);
    let found = user.image("out.exr");
    let (data, channels) = (found.window(), found.channels());
    assert_eq!(data, Window { origin: [2, 9], width: 8, height: 6 });
    assert_eq!(channels.frame_window(), Window { origin: [-4, 0], width: 16, height: 18 });
    assert_eq!(channels.get("Z", data, 0.0).unwrap(), [[1.0; 4], [9.0; 4]].concat().repeat(6));
    assert_eq!(channels.get("A", data, 0.0).unwrap()[..8], [0.0, 0.0, 0.0, 0.203125, 0.796875, 1.0, 1.0, 1.0]);
    let headers = exr::meta::MetaData::read_from_file(user.path("out.exr"), false).unwrap().headers;
    assert_eq!(headers[0].shared_attributes.pixel_aspect, 1.5);

    user.render(0, "in.exr -o out.png --upscale 2");
    assert_eq!(user.image("out.png").frame_size(), [16, 12]);
    put_exr(&user, "far.exr", 1 << 29);
    user.render(1, "far.exr -o never.exr --upscale 4").says(&["too far from the origin"]);
}

#[test]
fn what_cannot_be_enlarged_is_refused() {
    let user = User::new();
    user.put_photo("in.png");
    for (flags, status, why) in [
        ("--upscale 0.5", 2, "from 1 to 4"),
        ("--upscale nan", 2, "from 1 to 4"),
        ("--size 96", 2, "such as 1920x1080"),
        ("--size 96x64 --upscale 2", 2, "cannot be used with"),
        ("--scale 2", 2, "use --upscale"),
        ("--upscale 2 --rect 0,0,8,8", 2, "enlarge the picture first"),
        ("--size 96x64 --back-buffer in.png", 2, "--size takes no --rect or --back-buffer"),
        ("--upscale 2 --fixture f", 2, "takes no --fixture"),
        ("--size 47x64", 1, "give a size from 48x32 to 192x128"),
    ] {
        user.render(status, &format!("in.png -o out.png {flags}")).says(&[why]);
    }
    user.put("wide.png", painted(9000, 1, Depth::U8, texture));
    user.render(1, "wide.png -o out.png --upscale 4").says(&["36000x4", "upscale it less"]);
    assert_eq!(user.names("."), ["in.png", "wide.png"]);
}
