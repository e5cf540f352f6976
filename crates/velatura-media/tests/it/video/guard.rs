//! The comparison of an output with its source.

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use super::{H264, Job, assert_near, picture, picture_and_sound};
use crate::folder::{Folder, assert_noted};

#[test]
fn lost_time_fails_the_job_and_a_lost_frame_is_named() {
    let folder = folder_or_skip!();
    folder.ffmpeg(&format!("{} {H264} in.mp4", picture(2.0)));
    let error = folder.pass_with("in.mp4", "half.mp4", &Job { loses_from: Some(25), ..Job::default() }).unwrap_err();
    assert!(
        error.cause.contains("span 0.96 s, and the source's 1.96 s") && !folder.path("half.mp4").exists(),
        "{error}"
    );
    let notes = folder.pass_with("in.mp4", "most.mp4", &Job { loses_from: Some(49), ..Job::default() }).unwrap();
    assert_noted(&notes, "50 packets, which gave 49 frames");
}

#[test]
fn a_clock_that_could_not_be_mended_fails_the_job() {
    let folder = folder_or_skip!();
    let stream = folder.ffmpeg(&format!("{} {H264} -bf 0 -f matroska -", picture(2.0)));
    let first_cluster = stream.windows(4).position(|id| id == [0x1F, 0x43, 0xB6, 0x75]).unwrap();
    folder.write("in.mkv", [&stream, &stream[first_cluster..]].concat());
    let error = folder.pass_with("in.mkv", "out.mp4", &Job::default()).unwrap_err();
    assert!(error.cause.contains("it is not kept") && !folder.path("out.mp4").exists(), "{error}");
}

#[test]
fn tags_and_side_data_with_no_place_are_named() {
    let folder = folder_or_skip!();
    let tags = "-metadata:s:v camera=Acme -metadata:s:a mixer=Ann -metadata:s:v stereo_mode=checkerboard_lr";
    folder.ffmpeg(&format!("{} {H264} -c:a aac {tags} in.mkv", picture_and_sound(0.2)));
    let notes = folder.pass_noting("in.mkv", "out.mp4", 2);
    for words in ["CAMERA of track 0", "MIXER of track 1", "left out: Stereo 3D"] {
        assert_noted(&notes, words);
    }
    folder.pass_noting("in.mkv", "out.mkv", 0);
}

/// An extension, and codecs that are usual under it.
const SOURCES: [(&str, &str); 12] = [
    ("mp4", "-c:v libx264 -c:a aac"),
    ("mov", "-c:v prores_ks -c:a pcm_s24le"),
    ("mkv", "-c:v libx264 -c:a flac"),
    ("webm", "-c:v libvpx -c:a libvorbis"),
    ("ts", "-c:v libx264 -c:a aac"),
    ("m2ts", "-c:v mpeg2video -bf 2 -c:a ac3"),
    ("mpg", "-c:v mpeg2video -bf 2 -c:a mp2"),
    ("avi", "-c:v mpeg4 -bf 2 -c:a libmp3lame"),
    ("avi", "-c:v mjpeg -c:a pcm_s16le"),
    ("flv", "-c:v libx264 -c:a aac"),
    ("wmv", "-c:v wmv2 -c:a wmav2"),
    ("mxf", "-c:v mpeg2video -c:a pcm_s16le"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Clock {
    Plain,
    Late,
    LateSound,
    Restarts,
    Cut,
}

fn check(folder: &Folder, (extension, codecs): (&str, &str), clock: Clock, output: &str, key: &str) {
    let input = format!("in.{extension}");
    let has_free_clock = matches!(extension, "ts" | "m2ts" | "mpg");
    let can_start_late = has_free_clock || matches!(extension, "mp4" | "mov" | "mkv" | "webm" | "flv");
    let offset = if clock == Clock::Late && can_start_late { 7 } else { 0 };
    let delay = if clock == Clock::LateSound && can_start_late { 0.3 } else { 0.0 };
    let sound = format!("-itsoffset {delay} -f lavfi -i sine=d=1:r=48000");
    folder
        .ffmpeg(&format!("{} {sound} {codecs} -output_ts_offset {offset} -metadata {key}=Value {input}", picture(1.0)));
    let (mut job, mut seconds) = (Job::default(), 1.0);
    if clock == Clock::Restarts && has_free_clock {
        folder.join(&input, &[&input, &input]);
        seconds = 2.0;
    } else if clock == Clock::Cut {
        (job.from, job.to, seconds) = (Some(0.3), Some(0.7), 0.4);
    }

    let notes = folder.pass_with(&input, output, &job).unwrap();
    let first = folder.assert_steady(output, (seconds * 25.0) as usize);
    assert_near(folder.sound(output), seconds, 0.1);
    if clock != Clock::Cut {
        let lead = folder.times(&input, "a:0")[0] - folder.times(&input, "v:0")[0];
        assert_near(folder.times(output, "a:0")[0] - first, lead, 0.045);
    }
    let has_tag = |file: &str| folder.probe(file, "-show_format").to_string().contains("\"Value\"");
    assert!(has_tag(output) || !has_tag(&input) || notes.iter().any(|note| note.to_lowercase().contains(key)));
    let is_alarm = |note: &&String| ["damaged", "packets", "runs from"].iter().any(|words| note.contains(words));
    assert_eq!(notes.iter().find(is_alarm), None);
}

/// `PROPTEST_CASES` asks for more.
#[test]
#[ignore = "slow: .ci/run runs it"]
fn any_container_codec_clock_and_tag_comes_through() {
    let folder = folder_or_skip!();
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { ProptestConfig::default().cases } else { 10 };
    let config = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    };
    let choices = (
        prop::sample::select(&SOURCES[..]),
        prop::sample::select(&[Clock::Plain, Clock::Late, Clock::LateSound, Clock::Restarts, Clock::Cut][..]),
        prop::sample::select(&["out.mp4", "out.mov", "out.mkv", "out.webm"][..]),
        prop::sample::select(&["title", "comment", "copyright", "prompt"][..]),
    );
    let outcome = TestRunner::new(config).run(&choices, |(source, clock, output, key)| {
        check(&folder, source, clock, output, key);
        Ok(())
    });
    outcome.unwrap();
}
