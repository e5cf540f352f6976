//! What the frames say and the header does not, and what an output cannot hold as it is.

use velatura_media::video::{Codec, Container, Encoder, Quality, Scan, Source};

use super::{H264, Job, assert_near, picture, picture_and_sound, psnr};
use crate::folder::assert_noted;

const HALF_CLEAR: &str = "-vf format=yuva420p,geq=lum='p(X,Y)':a='255*gte(X,48)'";

#[test]
fn alpha_in_webm_is_read_and_written() {
    let folder = folder_or_skip!();
    for (encoder, output) in [("libvpx-vp9", "out.webm"), ("libvpx -auto-alt-ref 0", "out.mkv")] {
        folder.ffmpeg(&format!("{} {HALF_CLEAR} -c:v {encoder} in.webm", picture(0.2)));
        folder.pass_noting("in.webm", output, 0);
        let decoder = if output == "out.webm" { "-c:v libvpx-vp9" } else { "" };
        let alpha = folder.ffmpeg(&format!("{decoder} -i {output} -vf alphaextract -pix_fmt gray -f rawvideo -"));
        assert_eq!(alpha.len(), 5 * 96 * 64);
        assert!(alpha.chunks(96).all(|row| row[20] < 8 && row[70] > 247), "{output}");
    }
    assert_eq!(folder.track("out.webm")["tags"].to_string().to_lowercase().matches("\"alpha_mode\":\"1\"").count(), 1);
}

#[test]
fn alpha_is_lost_only_where_some_frame_is_transparent() {
    let folder = folder_or_skip!();
    let at_the_end = "-vf format=rgba,geq=r='r(X,Y)':g='g(X,Y)':b='b(X,Y)':a='255-eq(N,2)*eq(X+Y,0)' -c:v png late.mov";
    let deep = "-vf format=rgba64le -c:v ffv1 -pix_fmt gbrap16le deep.mkv";
    folder.ffmpeg(&format!("{} opaque.gif {deep} {at_the_end}", picture(0.12)));
    for (input, is_lost) in [("opaque.gif", false), ("deep.mkv", false), ("late.mov", true)] {
        let notes = folder.pass(input, "out.mp4");
        assert_eq!(notes.iter().any(|note| note.contains("alpha")), is_lost, "{input}: {notes:?}");
    }
    folder.pass_with("opaque.gif", "exact.mp4", &Job::lossless()).unwrap();
    assert!(folder.frames("exact.mp4", "rgb24") == folder.frames("opaque.gif", "rgb24"));
    assert!(folder.pass_with("late.mov", "exact.mp4", &Job::lossless()).unwrap_err().cause.contains("hold alpha"));
}

#[test]
fn every_level_of_alpha_comes_through() {
    let folder = folder_or_skip!();
    let pixels: Vec<u8> = (0..=255_u8).flat_map(|level| [level / 2, !level, level ^ 85, level]).collect();
    folder.write("ramp.rgba", &pixels);
    folder.ffmpeg("-f rawvideo -pix_fmt rgba -s 16x16 -i ramp.rgba -c:v qtrle in.mov");
    folder.pass_with("in.mov", "out.mkv", &Job::lossless()).unwrap();
    assert_eq!(folder.frames("out.mkv", "rgba"), pixels);
}

#[test]
fn the_order_of_fields_is_that_of_the_frames() {
    let folder = folder_or_skip!();
    let fields = "-f lavfi -i testsrc2=s=96x64:r=50:d=0.4 -vf interlace=scan=bff -flags +ilme+ildct -c:v libx264";
    folder.ffmpeg(&format!("{fields} true.mp4"));
    folder.ffmpeg("-i true.mp4 -c copy -field_order tt in.mov");
    for output in ["out.mp4", "out.mkv"] {
        assert_noted(&folder.pass_noting("in.mov", output, 1), "interlaced");
        let first = &folder.probe(output, "-show_frames -read_intervals %+#1")["frames"][0];
        assert_eq!([&first["interlaced_frame"], &first["top_field_first"]], [1, 0]);
    }
}

#[test]
fn a_new_size_keeps_its_shape_within_the_first() {
    let folder = folder_or_skip!();
    folder.ffmpeg(&format!("{} {H264} -bf 0 one.ts", picture(0.4)));
    folder.ffmpeg(&format!("-f lavfi -i color=white:s=64x96:r=25:d=0.4 {H264} -bf 0 -output_ts_offset 0.4 two.ts"));
    folder.join("in.ts", &["one.ts", "two.ts"]);
    assert_noted(&folder.pass_noting("in.ts", "out.mp4", 1), "from 96x64 to 64x96 by 0.40 s");
    folder.assert_steady("out.mp4", 20);
    let frames = folder.frames("out.mp4", "gray");
    assert!(psnr(&frames[..10 * 96 * 64], &folder.frames("one.ts", "gray")) > 40.0);
    let last_row = &frames[frames.len() - 96..];
    assert!(
        last_row.iter().filter(|&&code| code > 128).count().abs_diff(43) <= 1 && last_row[48] > 250,
        "{last_row:?}"
    );
    assert!(folder.pass_with("in.ts", "exact.mkv", &Job::lossless()).unwrap_err().cause.contains("size changes"));
}

#[test]
fn a_new_depth_is_named() {
    let folder = folder_or_skip!();
    folder.ffmpeg(&format!(
        "{} {H264} -bf 0 one.ts -pix_fmt yuv420p10le -c:v libx264 -bf 0 -output_ts_offset 0.4 two.ts",
        picture(0.4)
    ));
    folder.join("in.ts", &["one.ts", "two.ts"]);
    assert_noted(&folder.pass_noting("in.ts", "out.mp4", 1), "from yuv420p to yuv420p10le");
    assert!(psnr(&folder.frames("out.mp4", "gray"), &folder.frames("one.ts", "gray").repeat(2)) > 30.0);
    assert!(folder.pass_with("in.ts", "exact.mkv", &Job::lossless()).unwrap_err().cause.contains("format changes"));
}

#[test]
fn levels_survive_a_codec_with_no_flag_for_them() {
    let folder = folder_or_skip!();
    let red = "-f lavfi -i color=0xE03020:s=96x64:d=0.2,format=rgb24 -vf scale=out_range=pc,format=yuvj420p";
    folder.ffmpeg(&format!("{red} -c:v libx264 -qp 0 red.mp4"));
    folder.write("grey.y4m", [&b"YUV4MPEG2 W64 H64 F25:1 Cmono\nFRAME\n"[..], &[30; 64 * 64]].concat());
    folder.ffmpeg("-f lavfi -i color=0xE03020:s=96x64:d=0.04,format=rgb24 -c:v rawvideo rgb.nut");
    let cases = [
        ("red.mp4", "a.mov", [223, 48, 31]),
        ("grey.y4m", "b.mov", [30; 3]),
        ("grey.y4m", "c.webm", [30; 3]),
        ("rgb.nut", "d.mov", [224, 48, 32]),
    ];
    for (input, output, colour) in cases {
        let codec = output.ends_with("mov").then_some(Codec::ProRes);
        let notes = folder.pass_with(input, output, &Job::with(Quality { codec, ..Quality::default() })).unwrap();
        assert!(!notes.iter().any(|note| note.contains("this size") || note.contains("not state")), "{notes:?}");
        let pixel = &folder.frames(output, "rgb24")[..3];
        assert!(pixel.iter().zip(colour).all(|(a, b)| a.abs_diff(b) <= 2), "{output}: {pixel:?}");
    }
}

#[test]
fn sound_that_a_container_takes_and_cannot_play_is_converted() {
    let folder = folder_or_skip!();
    folder.ffmpeg(&format!("{} -ac 2 -c:a wmav2 in.wmv -c:a adpcm_ms in.avi", picture_and_sound(1.0)));
    for (input, output) in [("in.wmv", "a.mov"), ("in.avi", "b.mp4")] {
        assert_noted(&folder.pass_noting(input, output, 1), "converted to aac");
        assert_near(folder.sound(output), 1.0, 0.06);
    }
    folder.pass_noting("in.wmv", "c.mkv", 0);
    assert_near(folder.sound("c.mkv"), 1.0, 0.06);
}

#[test]
fn rgb_becomes_what_players_take_and_a_palette_stays_exact() {
    let folder = folder_or_skip!();
    let palette = "-filter_complex [0]split[a][b];[a]palettegen[p];[b][p]paletteuse -c:v png palette.mov";
    folder
        .ffmpeg(&format!("{} {palette} -map 0 -c:v rawvideo -pix_fmt rgb565le narrow.nut -map 0 in.gif", picture(0.2)));
    for input in ["palette.mov", "narrow.nut"] {
        folder.pass_with(input, "exact.mkv", &Job::lossless()).unwrap();
        assert!(folder.frames("exact.mkv", "rgb24") == folder.frames(input, "rgb24"), "{input}");
    }
    for (input, output) in [("in.gif", "a.mp4"), ("narrow.nut", "b.webm")] {
        assert_noted(&folder.pass(input, output), "which players expect");
        assert_eq!(folder.track(output)["pix_fmt"], "yuv420p");
    }
}

#[test]
fn a_job_of_the_first_release_goes_on_as_it_began() {
    let folder = folder_or_skip!();
    folder.ffmpeg(&format!("{} in.gif {HALF_CLEAR} -c:v libvpx-vp9 alpha.webm", picture(0.2)));
    let settings = "-vf setparams=field_mode=prog:colorspace=0:range=2,scale=out_color_matrix=bt709:out_range=tv:\
        flags=accurate_rnd+full_chroma_int,format=yuv444p -c:v libx264 -pix_fmt yuv444p -crf 12 -tune film \
        -colorspace:v:0 1 -color_range:v:0 1";
    let (stream, job) = (Source::open(&folder.path("in.gif")).unwrap().stream, format!("encoder {settings}\n"));
    let resumed = |job| {
        let output = folder.path("out.mp4");
        Encoder::resume(&output, Container::Mp4, &stream, &Quality::default(), job, &|| false, &mut Vec::new())
    };
    assert_eq!(resumed(Some(&job)).unwrap().settings(), settings);
    assert!(resumed(None).unwrap().settings().contains("yuv420p"));

    let job = "Stream { planes: Planes { width: 96, height: 64, bits: 8, chroma: Some([1, 1]), alpha: false }, tags: \
        Tags { .. }, scan: Progressive, aspect: ..";
    let source = Source::resume(&folder.path("alpha.webm"), Some(job)).unwrap();
    assert_eq!((source.stream.planes.alpha, source.stream.scan), (false, Scan::Progressive));
}
