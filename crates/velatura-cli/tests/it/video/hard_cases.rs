//! Each video of make-media.sh gives what its comment says.

use super::{UNCHANGED, assert_times, psnr};

const KEPT: &str = "width height pix_fmt color_space color_range color_primaries color_transfer";

#[test]
#[ignore = "slow: .ci/run runs it"]
fn at_intensity_0_every_picture_time_and_tag_comes_back() {
    let user = user_or_skip!();
    let seen = user.render(1, &format!("media -o out --lossless {UNCHANGED}"));
    seen.says(&["truncated.mp4: is damaged", "frames that decode were written", "1 of 15 files failed"]);
    assert_eq!(user.names("out"), user.names("media"));
    for name in user.names("media") {
        let files = [format!("media/{name}"), format!("out/{name}")];
        let [before, after] = files.each_ref().map(|file| user.track(file));
        let format = before["pix_fmt"].as_str().unwrap();
        assert!(user.frames(&files[0], format) == user.frames(&files[1], format), "{name}");
        let [times_before, times_after] = files.each_ref().map(|file| user.frame_times(file));
        assert_times(&times_after, &times_before, 0.0);
        match &*name {
            "editlist.mp4" => assert_eq!(times_after.len(), 75),
            "vfr.mp4" => assert_eq!(times_after.len(), 72),
            "truncated.mp4" => assert!((70..90).contains(&times_after.len())),
            "rot90.mp4" => {
                assert_eq!((after["width"].as_u64(), after["height"].as_u64()), (Some(240), Some(320)));
                assert!(after["side_data_list"].is_null(), "it would be turned twice");
                continue;
            }
            _ => {}
        }
        KEPT.split(' ').for_each(|key| assert_eq!(before[key], after[key], "{key} of {name}"));
    }
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn default_encoders_keep_grain_colour_depth_size_and_times() {
    let user = user_or_skip!();
    let names = "grain.mkv pq.mp4 ramp10.mkv odd.mkv vfr.mp4 red_bt709_tv.mp4 red_bt470bg_tv.mp4 red_bt709_pc.mp4";
    let inputs: Vec<_> = names.split(' ').map(|name| format!("media/{name}")).collect();
    user.render(0, &format!("{} -o out --format mp4 {UNCHANGED}", inputs.join(" ")));
    let quality = psnr(&user.frames("media/grain.mkv", "yuv420p"), &user.frames("out/grain.mp4", "yuv420p"));
    assert!(quality >= 38.0, "{quality} dB");
    let (pq, odd) = (user.track("out/pq.mp4"), user.track("out/odd.mp4"));
    let tags = ["pix_fmt", "color_transfer", "color_primaries", "color_space", "codec_tag_string"].map(|key| &pq[key]);
    assert_eq!(tags, ["yuv420p10le", "smpte2084", "bt2020", "bt2020nc", "hvc1"]);
    assert_eq!((&odd["width"], &odd["height"]), (&321.into(), &241.into()));
    assert_times(&user.frame_times("out/vfr.mp4"), &user.frame_times("media/vfr.mp4"), 0.0);
    let ramp = user.frames("out/ramp10.mp4", "yuv420p10le");
    assert!(u16::from_le_bytes([ramp[2046], ramp[2047]]).abs_diff(940) <= 1);
    for name in names.split(' ').filter(|name| name.starts_with("red")) {
        let pixel = &user.frames(&format!("out/{name}"), "rgb24")[..3];
        assert!(pixel.iter().zip([224, 48, 32]).all(|(a, b)| a.abs_diff(b) <= 3), "{name}: {pixel:?}");
    }
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn the_network_sees_the_same_red_under_every_matrix_and_range() {
    let user = user_or_skip!();
    // Taking all the green away gives the same colour only if each was decoded, and coded again, by its own tags.
    let flags = "--structure 0 --tone 0 --gain 1,0,1 --lossless --to 0.01";
    for name in ["bt709_tv", "bt470bg_tv", "bt709_pc"] {
        user.render(0, &format!("media/red_{name}.mp4 -o {name}.mkv {flags}"));
        let pixel = &user.frames(&format!("{name}.mkv"), "rgb24")[..3];
        assert!(pixel.iter().zip([221, 0, 29]).all(|(a, b)| a.abs_diff(b) <= 3), "{name}: {pixel:?}");
    }
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn tracks_keep_their_offsets_and_what_cannot_be_held_is_named() {
    let user = user_or_skip!();
    let flags = format!("{UNCHANGED} --to 1.5");
    user.render(0, &format!("media/tracks.mkv -o out.mkv {flags}"));
    for track in ["a:0", "a:1", "s:0"] {
        let mut expected = user.times("media/tracks.mkv", "packet", track);
        expected.retain(|&time| time < 1.5);
        assert_times(&user.times("out.mkv", "packet", track), &expected, 0.0);
    }
    assert_eq!(user.times("out.mkv", "packet", "a:0")[0], 0.5);

    let seen = user.render(0, &format!("media/tracks.mkv -o out.mp4 {flags}"));
    seen.says(&["mp4 cannot hold subtitle track 3 (subrip), so it is converted to mov_text"]);
    assert!((user.times("out.mp4", "packet", "a:0")[0] - 0.5).abs() < 0.03);
    assert!(
        String::from_utf8(user.ffmpeg("-i out.mp4 -f srt -")).unwrap().contains("00:00:00,200 --> 00:00:01,000\nhello")
    );

    user.render(0, &format!("media/tracks.mkv -o late.mkv {flags} --from 0.4"));
    assert_times(&user.frame_times("late.mkv"), &Vec::from_iter((0..33).map(|n| f64::from(n) / 30.0)), 0.001);
    assert_eq!(user.times("late.mkv", "packet", "a:0")[0], 0.1);
    assert!((0.0..0.11).contains(&user.times("late.mkv", "packet", "a:1")[0]));
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_pan_has_no_cut_and_does_not_pulse() {
    let user = user_or_skip!();
    assert_eq!(user.render(0, "media/gridpan.mkv -o out.y4m --to 0.6 --json").json()["files"][0]["cuts"], 0);
    let frames = user.frames("out.y4m", "yuv420p");
    let mean = |frame: &[u8]| frame[..320 * 240].iter().map(|&code| f64::from(code)).sum::<f64>() / (320.0 * 240.0);
    let means: Vec<_> = frames.chunks(320 * 240 * 3 / 2).map(mean).collect();
    assert!(means.windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.1), "{means:?}");
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_cut_of_colour_alone_resets_history() {
    let user = user_or_skip!();
    let flags = "--advance-seed --to 0.6 --json";
    assert_eq!(
        user.render(0, &format!("media/cut.mkv -o all.y4m --from 0.4 --warm-up 2 {flags}")).json()["files"][0]["cuts"],
        1
    );
    user.render(0, &format!("media/cut.mkv -o fresh.y4m --from 0.52 --warm-up 0 {flags}"));
    assert!(user.frames("all.y4m", "yuv420p").ends_with(&user.frames("fresh.y4m", "yuv420p")));
}
