//! Clocks that start again, jump, wrap or start early; edit lists; the last frame.

use super::{H264, Job, assert_near, picture, picture_and_sound};
use crate::folder::assert_noted;

#[test]
fn a_clock_that_starts_again_or_jumps_runs_on_with_all_its_sound() {
    let folder = folder_or_skip!();
    let part = format!("{} {H264} -c:a ac3", picture_and_sound(2.0));
    folder.ffmpeg(&format!("{part} early.ts {H264} -c:a ac3 -output_ts_offset 3600 late.ts"));
    let cases = [
        (&["early.ts", "early.ts"][..], "out.mp4"),
        (&["early.ts", "late.ts"], "out.mkv"),
        (&["late.ts", "early.ts", "early.ts"], "out.webm"),
    ];
    for (pieces, output) in cases {
        folder.join("in.ts", pieces);
        assert_noted(
            &folder.pass_noting("in.ts", output, if output == "out.webm" { 2 } else { 1 }),
            "clock starts again",
        );
        let seconds = 2.0 * pieces.len() as f64;
        assert_near(folder.assert_steady(output, 50 * pieces.len()), 0.0, 0.03);
        assert_near(folder.sound(output), seconds, 0.06);
        assert_near(folder.length(output), seconds, 0.08);
    }
    folder.join("in.ts", &["early.ts", "early.ts"]);
    folder.pass_with("in.ts", "cut.mkv", &Job { from: Some(1.0), to: Some(3.0), ..Job::default() }).unwrap();
    assert_near(folder.assert_steady("cut.mkv", 50), 0.0, 0.001);
    assert_near(folder.sound("cut.mkv"), 2.0, 0.06);
}

#[test]
fn at_a_join_the_picture_waits_for_longer_sound_in_a_program_stream() {
    let folder = folder_or_skip!();
    folder.ffmpeg(&format!("{} -f lavfi -i sine=d=1.5:r=48000 -c:v mpeg2video -bf 2 -c:a mp2 part.mpg", picture(1.0)));
    folder.join("in.mpg", &["part.mpg", "part.mpg"]);
    folder.pass("in.mpg", "out.mkv");
    let times = folder.times("out.mkv", "v:0");
    assert_eq!(times.len(), 50);
    assert_near(times[25] - times[0], 1.5, 0.03);
    assert_near(folder.sound("out.mkv"), 3.0, 0.05);
}

#[test]
fn a_long_picture_over_running_sound_is_no_jump() {
    let folder = folder_or_skip!();
    let slides = "-f lavfi -i testsrc2=s=96x64:r=1:d=14 -f lavfi -i sine=d=14:r=48000 -vf select=lt(n\\,2)+gt(n\\,12)";
    folder.ffmpeg(&format!("{slides} -fps_mode passthrough {H264} -bf 0 -c:a mp2 -b:a 32k in.ts"));
    folder.pass_noting("in.ts", "out.mkv", 0);
    assert_near(folder.times("out.mkv", "v:0")[2], 13.0, 0.02);
}

#[test]
fn a_clock_that_wraps_or_starts_before_zero_loses_nothing() {
    let folder = folder_or_skip!();
    folder.ffmpeg(&format!("{} {H264} -c:a aac base.mp4", picture_and_sound(2.0)));
    let early = "-c copy -output_ts_offset -0.5 -avoid_negative_ts disabled negative.mkv";
    folder.ffmpeg(&format!("-i base.mp4 {early} -c copy -output_ts_offset 95441.3 wraps.ts"));
    let sound_starts = |file: &str| -> f64 {
        let packets = folder.probe(file, "-select_streams a:0 -show_entries packet=pts_time");
        packets["packets"][0]["pts_time"].as_str().unwrap().parse().unwrap()
    };
    // Sound leads by its priming packet. In Matroska, ffmpeg's versions differ in where they put that.
    let in_matroska = -0.5 - sound_starts("negative.mkv");
    let cases =
        [("negative.mkv", "a.mp4", in_matroska), ("negative.mkv", "b.mkv", in_matroska), ("wraps.ts", "c.mp4", 0.021)];
    for (input, output, lead) in cases {
        folder.pass_noting(input, output, 0);
        assert_near(folder.assert_steady(output, 50) - sound_starts(output), lead, 0.003);
        assert_near(folder.sound(output), 2.02, 0.03);
    }
}

#[test]
fn what_an_edit_list_cuts_stays_cut() {
    let folder = folder_or_skip!();
    folder.ffmpeg(&format!("{} {H264} -c:a aac base.mp4", picture_and_sound(2.0)));
    folder.ffmpeg("-ss 0.7 -i base.mp4 -c copy trimmed.mp4");
    for output in ["out.mkv", "out.mp4", "out.webm"] {
        folder.pass_noting("trimmed.mp4", output, usize::from(output == "out.webm"));
        assert_near(folder.assert_steady(output, 32), 0.0, 0.01);
        assert_near(folder.sound(output), 1.3, 0.03);
    }
}

#[test]
fn the_last_frame_lasts_as_long_as_it_did() {
    let folder = folder_or_skip!();
    folder.ffmpeg("-f lavfi -i testsrc2=s=96x64:r=10:d=0.8 -final_delay 300 held.gif");
    for (input, output) in [("held.gif", "a.mp4"), ("held.gif", "b.mkv"), ("a.mp4", "c.webm"), ("b.mkv", "d.mov")] {
        folder.pass(input, output);
        assert_near(folder.length(output), 3.7, 0.002);
        assert_eq!(folder.times(output, "v:0").len(), 8);
    }
}

#[test]
fn a_recording_that_starts_between_key_frames_is_not_damaged() {
    let folder = folder_or_skip!();
    for codec in
        ["libx264 -x264-params open-gop=1:scenecut=0", "mpeg2video -bf 2", "libx265 -x265-params log-level=none"]
    {
        folder.ffmpeg(&format!("{} -c:v {codec} -g 25 -c:a mp2 whole.ts", picture_and_sound(3.0)));
        let whole = folder.read("whole.ts");
        folder.write("in.ts", &whole[whole.len() / 6..]);
        assert_noted(&folder.pass_noting("in.ts", "out.mp4", 1), "between two key frames");
        assert!(folder.times("out.mp4", "v:0").len() >= 48, "{codec}");
    }

    // Damage further on is still damage.
    folder.ffmpeg(&format!("{} {H264} -g 25 whole.ts", picture(4.0)));
    let mut bytes = folder.read("whole.ts");
    let middle = bytes.len() / 188 * 3 / 4 * 188;
    bytes[middle..middle + 188 * 12].chunks_mut(188).for_each(|packet| packet[60..].fill(0x55));
    folder.write("in.ts", &bytes[bytes.len() / 8..]);
    assert_noted(&folder.pass("in.ts", "out.mp4"), "damaged");
}
