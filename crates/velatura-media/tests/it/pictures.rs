//! Pictures that other programs read, and the words that travel with them.

use std::path::Path;

use velatura_media::image::{Alpha, Choice, Format, Image, Save, can_be_video, is_picture};
use velatura_media::{Depth, ErrorKind, Samples};

use crate::folder::{Folder, assert_noted, is_installed};
use crate::{again, encode, open, picture};

const SMOOTH: &str = "-f lavfi -i color=s=96x64,format=gbrp,geq=r=2*X:g=3*Y:b=200-X -frames:v 1";
/// IPTC's keyword `harbour`.
const RECORDS: &[u8] = b"\x1C\x02\x19\x00\x07harbour";

impl Folder {
    fn open(&self, name: &str) -> Image {
        Image::open(&self.path(name), &Choice::default()).unwrap()
    }
}

/// The mean difference of all channels, in steps of 1/255.
fn difference(a: &Samples, b: &Samples) -> f32 {
    assert_eq!(a.count(), b.count());
    let each = (0..a.count()).flat_map(|at| a.get(at).into_iter().zip(b.get(at)).map(|(a, b)| (a - b).abs()));
    each.sum::<f32>() * 255.0 / (4 * a.count()) as f32
}

fn contains(bytes: &[u8], words: &[u8]) -> bool {
    bytes.windows(words.len()).any(|window| window == words)
}

/// A JPEG with more segments after its first marker.
fn jpeg_with(segments: &[(u8, &[u8])]) -> Vec<u8> {
    let mut bytes = encode(&picture(9, 9, Depth::U8), Format::Jpeg).0;
    let whole =
        |&(marker, data): &(u8, &[u8])| [&[0xFF, marker][..], &(data.len() as u16 + 2).to_be_bytes(), data].concat();
    bytes.splice(2..2, segments.iter().flat_map(whole));
    bytes
}

#[test]
fn a_jpeg_too_wide_for_its_header_is_refused() {
    let save = Save { format: Format::Jpeg, quality: 90, overwrite: false };
    let error = picture(66000, 1, Depth::U8).encode(Path::new("wide.jpg"), save).unwrap_err();
    assert!(error.cause.contains("at most 65500 pixels a side, not 66000x1"), "{error}");
}

#[test]
fn a_jpeg_may_lack_its_end_marker_and_nothing_more() {
    let bytes = encode(&picture(40, 40, Depth::U8), Format::Jpeg).0;
    assert_eq!(open(&bytes[..bytes.len() - 2]).unwrap().samples, open(&bytes).unwrap().samples);
    assert!(open(&bytes[..bytes.len() - 30]).unwrap_err().cause.contains("cut short"));
}

#[test]
fn a_jpeg_may_be_sampled_by_threes() {
    // One unit of three blocks of luma and one of each chroma. All are flat, and the second of luma is brighter.
    let tables = |class: u8, counts: [u8; 2], symbols: &[u8]| [&[class][..], &counts, &[0; 14], symbols].concat();
    let segments: [(u8, &[u8]); 5] = [
        (0xDB, &[&[0][..], &[64; 64]].concat()),
        (0xC0, &[8, 0, 8, 0, 24, 3, 1, 0x31, 0, 2, 0x11, 0, 3, 0x11, 0]),
        (0xC4, &tables(0x00, [1, 1], &[0, 3])),
        (0xC4, &tables(0x10, [1, 0], &[0])),
        (0xDA, &[3, 1, 0, 2, 0, 3, 0, 0, 63, 0]),
    ];
    let mut bytes = vec![0xFF, 0xD8];
    for (marker, data) in segments {
        bytes.extend([&[0xFF, marker, 0, data.len() as u8 + 2][..], data].concat());
    }
    // No change; up by 4; down by 4; no change; no change.
    bytes.extend([0b0010_1000, 0b1001_1000, 0b0011_1111, 0xFF, 0xD9]);
    let samples = open(&bytes).unwrap().samples;
    assert_eq!([3, 11, 19].map(|x| (samples.get(x)[1] * 255.0).round()), [128.0, 160.0, 128.0]);
}

#[test]
fn a_tiff_may_have_twelve_bits() {
    // Three pixels of RGB in each of two rows, which end in half a byte.
    let row = [0x00, 0x0F, 0xFF, 0x80, 0x01, 0x23, 0x45, 0x67, 0x89, 0x00, 0x10, 0x02, 0x00, 0x30];
    let entries: [[u16; 4]; 8] = [
        [256, 3, 1, 3],
        [257, 3, 1, 2],
        [258, 3, 3, 36],
        [262, 3, 1, 2],
        [273, 4, 1, 8],
        [277, 3, 1, 3],
        [278, 3, 1, 2],
        [279, 4, 1, 28],
    ];
    let entries = entries.into_iter().flat_map(|[tag, kind, count, value]| [tag, kind, count, 0, value, 0]);
    let numbers = [12, 12, 12, 8].into_iter().chain(entries).chain([0, 0]);
    let bytes = [&b"II*\0\x2A\0\0\0"[..], &row, &row, &numbers.flat_map(u16::to_le_bytes).collect::<Vec<_>>()].concat();
    let pixels = [[0, 65535, 32776, 65535], [4657, 17764, 30871, 65535], [16, 32, 48, 65535]];
    assert_eq!(open(&bytes).unwrap().samples, Samples::U16(pixels.repeat(2)));
}

#[test]
fn gif_bmp_tga_and_pnm_give_what_ffmpeg_gives() {
    let folder = folder_or_skip!();
    for (name, options) in [("a.gif", ""), ("b.bmp", ""), ("c.tga", "-pix_fmt bgra"), ("d.ppm", "-pix_fmt rgb48be")] {
        folder.ffmpeg(&format!("{SMOOTH} {options} {name}"));
        folder.ffmpeg(&format!("-i {name} -pix_fmt {} same.png", if name == "d.ppm" { "rgb48be" } else { "rgb24" }));
        assert_eq!(folder.open(name).samples, folder.open("same.png").samples, "{name}");
        assert_eq!(Format::of_file(&folder.path(name)).unwrap().extension(), "png");
    }
    assert!(folder.open("a.gif").alpha == Alpha::None && can_be_video(&folder.path("a.gif")));
    folder.ffmpeg("-f lavfi -i testsrc2=s=32x32:d=0.1 moving.gif");
    assert!(Format::of_file(&folder.path("moving.gif")).unwrap_err().cause.contains("is an animation"));
    assert!(is_picture(Path::new("raw.CR3")) && !is_picture(Path::new("notes.txt")));
}

/// EXIF with the make `Cam`, which asks for a quarter turn with the clock.
fn turned_exif() -> Vec<u8> {
    let entries = [[1, 0x0F, 0, 2, 0, 0, 0, 4, b'C', b'a', b'm', 0], [1, 0x12, 0, 3, 0, 0, 0, 1, 0, 6, 0, 0]];
    [&b"MM\0*\0\0\0\x08\0\x02"[..], entries.as_flattened(), &[0; 4]].concat()
}

/// Writes `deep.png`, of 16 bits with a wide profile, and `turned.jpg`, which lies on its side. It gives the profile.
fn write_photographs(folder: &Folder) -> Vec<u8> {
    folder.ffmpeg(&format!("{SMOOTH} -pix_fmt rgb48be smooth.png"));
    let (mut image, profile) = (folder.open("smooth.png"), moxcms::ColorProfile::new_display_p3().encode().unwrap());
    image.metadata.icc = Some(profile.clone());
    folder.write("deep.png", encode(&image, Format::Png).0);
    image.metadata.exif = Some(turned_exif());
    folder.write("turned.jpg", encode(&image, Format::Jpeg).0);
    profile
}

fn is_display_p3(image: &Image) -> bool {
    let profile = moxcms::ColorProfile::new_from_slice(image.metadata.icc.as_ref().unwrap()).unwrap();
    (profile.red_colorant.x - moxcms::ColorProfile::new_display_p3().red_colorant.x).abs() < 1e-3
}

#[test]
fn jpeg_xl_keeps_depth_profile_and_orientation() {
    let folder = folder_or_skip!("cjxl");
    write_photographs(&folder);
    folder.run("cjxl", "deep.png deep.jxl -d 0 -e 1");
    let deep = folder.open("deep.jxl");
    assert!(deep.samples == folder.open("deep.png").samples && is_display_p3(&deep));
    folder.run("cjxl", "turned.jpg turned.jxl");
    let turned = again(&folder.open("turned.jxl"), Format::Png);
    assert!(turned.width == 64 && difference(&turned.samples, &folder.open("turned.jpg").samples) < 1.0);
    assert!(contains(&turned.metadata.exif.unwrap(), b"Cam"));
    let bytes = folder.read("deep.jxl");
    assert!(open(&bytes[..bytes.len() - 40]).unwrap_err().cause.contains("cut short"));
}

#[test]
fn avif_keeps_depth_profile_and_orientation() {
    let folder = folder_or_skip!("avifenc");
    let profile = write_photographs(&folder);
    folder.write("exif", turned_exif());
    folder.run("avifenc", "-s 10 -d 10 --min 0 --max 4 deep.png deep.avif");
    let deep = folder.open("deep.avif");
    assert!(deep.samples.depth() == Depth::U16 && difference(&deep.samples, &folder.open("deep.png").samples) < 1.0);
    assert_eq!(deep.metadata.icc, Some(profile));

    folder.run("avifenc", "-s 10 -d 8 --min 0 --max 4 --cicp 12/13/6 --exif exif --irot 3 smooth.png turned.avif");
    let turned = again(&folder.open("turned.avif"), Format::Png);
    assert!(turned.width == 64 && difference(&turned.samples, &folder.open("turned.jpg").samples) < 1.5);
    assert!(is_display_p3(&turned) && contains(&turned.metadata.exif.unwrap(), b"Cam"));
}

#[test]
fn heic_is_read_or_its_program_is_named() {
    let folder = folder_or_skip!("heif-enc");
    let profile = write_photographs(&folder);
    folder.run("heif-enc", "-q 95 -b 10 deep.png -o deep.heic");
    let outcome = Image::open(&folder.path("deep.heic"), &Choice::default());
    if let (Err(error), false) = (&outcome, is_installed("heif-convert") || is_installed("heif-dec")) {
        return assert!(error.kind == ErrorKind::MissingProgram && error.cause.contains("libheif-examples"), "{error}");
    }
    let deep = outcome.unwrap();
    assert!(deep.samples.depth() == Depth::U16 && difference(&deep.samples, &folder.open("deep.png").samples) < 1.5);
    assert_eq!(deep.metadata.icc, Some(profile));
}

#[test]
fn iptc_and_comments_cross_formats_or_are_named() {
    let resources =
        [&b"Photoshop 3.0\08BIM\x04\x04\0\0\0\0\0\x0C"[..], RECORDS, b"8BIM\x04\x0C\0\0\0\0\0\x04tiny"].concat();
    let image = open(&jpeg_with(&[(0xED, &resources), (0xFE, b"Boats"), (0xEB, b"JP\0\x01")])).unwrap();
    assert_noted(&image.notes, "left out: content credentials");
    for format in [Format::Jpeg, Format::Png, Format::Tiff] {
        let (bytes, _) = encode(&again(&image, format), Format::Jpeg);
        assert!(contains(&bytes, RECORDS) && !contains(&bytes, b"tiny"), "{format}");
        assert_eq!(contains(&bytes, b"\xFF\xFE\0\x07Boats"), format != Format::Tiff, "{format}");
    }
    assert_noted(&encode(&image, Format::Tiff).1, "cannot hold the comment");
    assert_noted(&encode(&image, Format::WebP).1, "the comment, the IPTC records");
}

#[test]
fn png_text_is_moved_or_named() {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 1, 1);
    encoder.add_text_chunk("parameters".into(), "a lighthouse, Seed: 7".into()).unwrap();
    encoder.add_ztxt_chunk("workflow".into(), "{}".repeat(40000)).unwrap();
    encoder.write_header().unwrap().write_image_data(&[9]).unwrap();
    let image = open(&bytes).unwrap();
    let (jpeg, notes) = encode(&image, Format::Jpeg);
    assert!(contains(&jpeg, b"parameters: a lighthouse, Seed: 7"));
    assert_noted(&notes, "cannot hold the long text \"workflow\"");
    for format in [Format::WebP, Format::Tiff, Format::Exr] {
        assert_noted(&encode(&image, format).1, "the text \"parameters\", the text \"workflow\"");
    }
}

#[test]
fn a_jpeg_with_a_gain_map_keeps_the_rest_of_its_xmp() {
    let start = r#"<rdf:Description xmlns:hdrgm="g" xmp:Rating="5" "#;
    let gain_map = r#"hdrgm:Version="1.0"><Container:Directory><rdf:Seq><Container:Item Item:Semantic="GainMap"/>
        </rdf:Seq></Container:Directory>"#;
    let end = "<dc:rights>Example</dc:rights></rdf:Description>";
    let xmp = format!("http://ns.adobe.com/xap/1.0/\0{start}{gain_map}{end}");
    let image = open(&jpeg_with(&[(0xE1, xmp.as_bytes()), (0xE2, b"MPF\0")])).unwrap();
    assert_noted(&image.notes, "gain map");
    assert_eq!(again(&image, Format::Jpeg).metadata.xmp, Some(format!("{start}>{end}").into_bytes()));
}
