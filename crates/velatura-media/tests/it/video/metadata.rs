//! Keys, covers, projections and captions.

use velatura_media::video::{Codec, Quality};

use super::{H264, Job, picture, picture_and_sound};
use crate::folder::{Folder, assert_noted};

#[test]
fn free_keys_survive_in_every_container() {
    let folder = folder_or_skip!();
    let keys = r#"-metadata workflow={"nodes":[]} -metadata com.apple.quicktime.make=Acme -metadata title=Film"#;
    folder.ffmpeg(&format!("{} {H264} -movflags use_metadata_tags {keys} in.mp4", picture(0.2)));
    for (input, output) in [("in.mp4", "a.mp4"), ("in.mp4", "b.mkv"), ("b.mkv", "c.mov")] {
        folder.pass_noting(input, output, 0);
        let tags = folder.probe(output, "-show_format")["format"]["tags"].to_string().to_lowercase();
        for tag in [r#""workflow":"{\"nodes\":[]}""#, r#""com.apple.quicktime.make":"acme""#, r#""title":"film""#] {
            assert!(tags.contains(tag), "{output}: {tags}");
        }
    }
}

#[test]
fn a_cover_stays_a_cover() {
    let folder = folder_or_skip!();
    folder.ffmpeg(&format!("{} -frames:v 1 cover.jpg", picture(0.04)));
    let cover = "-attach cover.jpg -metadata:s:t mimetype=image/jpeg";
    folder.ffmpeg(&format!("{} {H264} -c:a aac {cover} in.mkv", picture_and_sound(1.0)));
    let late = Job { from: Some(0.4), to: Some(0.8), ..Job::default() };
    for (input, output, job) in
        [("in.mkv", "a.mkv", &late), ("in.mkv", "b.mp4", &late), ("b.mp4", "c.mkv", &Job::default())]
    {
        assert_eq!(folder.pass_with(input, output, job).unwrap(), [""; 0]);
        assert_eq!(
            folder.probe(output, "-select_streams v:1 -show_streams")["streams"][0]["disposition"]["attached_pic"],
            1
        );
        assert!(folder.ffmpeg(&format!("-i {output} -map 0:v:1 -c copy -f image2pipe -")) == folder.read("cover.jpg"));
    }
    assert_noted(&folder.pass("in.mkv", "d.webm"), "cannot hold cover");
}

/// Adds the first version of Google's spherical metadata to the one track of an MP4 whose index comes last.
fn with_sphere(mut file: Vec<u8>) -> Vec<u8> {
    let xml = "<GSpherical:Spherical>true</GSpherical:Spherical><GSpherical:Stitched>true</GSpherical:Stitched>\
        <GSpherical:StitchingSoftware>x</GSpherical:StitchingSoftware><GSpherical:StereoMode>top-bottom\
        </GSpherical:StereoMode><GSpherical:ProjectionType>equirectangular</GSpherical:ProjectionType>";
    let (id, added) = (0xFFCC8263_F855_4A93_8814_587A02521FDD_u128.to_be_bytes(), 24 + xml.len() as u32);
    let mut end = 0;
    for name in [b"moov", b"trak"] {
        let at = file.windows(4).rposition(|window| window == name).unwrap() - 4;
        let length = u32::from_be_bytes(file[at..at + 4].try_into().unwrap());
        file[at..at + 4].copy_from_slice(&(length + added).to_be_bytes());
        end = at + length as usize;
    }
    file.splice(end..end, [&added.to_be_bytes()[..], b"uuid", &id, xml.as_bytes()].concat());
    file
}

#[test]
fn a_projection_and_two_views_are_kept_or_named() {
    let folder = folder_or_skip!();
    folder.ffmpeg(&format!("{} {H264} flat.mp4", picture(0.2)));
    folder.write("in.mp4", with_sphere(folder.read("flat.mp4")));
    let side = |file| folder.track(file)["side_data_list"].to_string();
    folder.pass_noting("in.mp4", "turned.mp4", 0);
    let mut turned = folder.read("turned.mp4");
    let pose = turned.windows(4).rposition(|name| name == b"prhd").unwrap();
    turned[pose + 9] = 90;
    folder.write("turned.mp4", turned);
    for output in ["out.mp4", "out.mov"] {
        folder.pass_noting("turned.mp4", output, 0);
        for words in ["equirectangular", "\"yaw\":90", "top and bottom"] {
            assert!(side(output).contains(words), "{output}: {}", side(output));
        }
        folder.assert_steady(output, 5);
    }
    assert_noted(&folder.pass_noting("in.mp4", "out.mkv", 1), "360° projection");
    assert!(side("out.mkv").contains("top and bottom"));
}

/// Writes a video whose H.264 carries the caption "HI".
fn write_captioned(folder: &Folder, name: &str) {
    folder.ffmpeg(&format!("{} {H264} -bf 0 plain.h264", picture(0.6)));
    let mut pairs = [[20, 32], [20, 112], [72, 73], [20, 47]].into_iter().chain([[0, 0]; 8]).chain([[20, 44]]);
    let (plain, mut stream) = (folder.read("plain.h264"), Vec::new());
    for at in 0..plain.len() {
        if matches!(plain[at..], [0, 0, 1, 0x65 | 0x41, ..]) {
            let pair = pairs
                .next()
                .unwrap_or([0, 0])
                .map(|byte: u8| byte | u8::from(byte.count_ones().is_multiple_of(2)) << 7);
            stream.extend([&b"\0\0\x01\x06\x04\x0E\xB5\0\x31GA94\x03\x41\xFF\xFC"[..], &pair, b"\xFF\x80"].concat());
        }
        stream.push(plain[at]);
    }
    folder.write("captions.h264", stream);
    folder.ffmpeg("-r 25 -i captions.h264 -c copy captions.mp4");
    std::fs::copy(folder.path("captions.mp4"), folder.path(name)).unwrap();
}

#[test]
fn captions_in_the_stream_stay_there_or_are_named() {
    let folder = folder_or_skip!();
    let name = "it's [1], a;b:c=d\\.mp4";
    write_captioned(&folder, name);
    let captions =
        |file: &str| String::from_utf8(folder.ffmpeg(&format!("-f lavfi -i movie={file}[out0+subcc] -map s -f srt -")));
    let expected = captions("captions.mp4").unwrap();
    assert!(expected.contains("HI"));
    for (output, codec) in [("a.mp4", Codec::H264), ("b.mkv", Codec::Hevc)] {
        let job = Job::with(Quality { codec: Some(codec), ..Quality::default() });
        assert_eq!(folder.pass_with(name, output, &job).unwrap(), [""; 0]);
        assert_eq!(captions(output).unwrap(), expected);
    }
    assert_noted(&folder.pass_noting(name, "c.webm", 1), "captions in its video stream are left out");
}
