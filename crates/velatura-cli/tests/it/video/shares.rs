//! A render in shares, with this test for the scheduler.

use super::assert_times;
use crate::user::User;
use serde_json::Value;
use std::io::Write;
use std::process::Stdio;

fn split(user: &User, render: &str, sizes: &str) -> Vec<Value> {
    serde_json::from_value(user.run(0, &format!("{render} --split {sizes}")).json()).unwrap()
}

/// The exit status, and standard error.
fn run_share(user: &User, render: &str, share: &Value) -> (i32, String) {
    let mut command = user.command(&format!("{render} --share"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    writeln!(input, "{share}").unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

/// Runs a video's segments from the last to the first, and gives the outcome of the join.
fn run_all(user: &User, render: &str, seconds: f64) -> (i32, String) {
    let group = split(user, render, &format!("1,{seconds}")).remove(0);
    for share in group["shares"].as_array().unwrap().iter().rev() {
        let (status, errors) = run_share(user, render, share);
        assert_eq!(status, 0, "{errors}");
    }
    run_share(user, render, &group["then"])
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn segments_join_to_the_frames_times_and_sound_of_one_process() {
    let user = user_or_skip!();
    // The second half has a frame every 1/6 s, so some segments of the second case are empty.
    for (options, seconds) in [("", 1.5), ("--from 2.9 --to 3.4", 0.1)] {
        let render =
            format!("render --stand-in --scale 0.25 --motion none --lossless --overwrite media/vfr.mp4 {options} -o");
        user.run(0, &format!("{render} whole.mp4"));
        assert_eq!(run_all(&user, &format!("{render} joined.mp4"), seconds).0, 0);
        assert_times(&user.frame_times("joined.mp4"), &user.frame_times("whole.mp4"), 1e-6);
        assert_times(&user.times("joined.mp4", "packet", "a:0"), &user.times("whole.mp4", "packet", "a:0"), 1e-6);
        assert!(user.frames("joined.mp4", "yuv420p") == user.frames("whole.mp4", "yuv420p"));
        assert_eq!(user.names("."), ["joined.mp4", "media", "whole.mp4"]);
    }
}

#[test]
fn upscaled_segments_join_and_serve_no_other_size() {
    let user = user_or_skip!();
    std::fs::write(user.path("in.y4m"), super::y4m::clip(10)).unwrap();
    user.ffmpeg("-i in.y4m -c:v ffv1 in.mkv");
    let render = "render --stand-in --lossless in.mkv -o joined.mkv --upscale";
    let first = split(&user, &format!("{render} 2"), "1,0.25").remove(0)["shares"][0].take();
    assert_eq!(run_share(&user, &format!("{render} 2"), &first).0, 0);
    let left =
        |factor: u32| split(&user, &format!("{render} {factor}"), "1,0.25")[0]["shares"].as_array().unwrap().len();
    assert_eq!([left(2), left(3)], [1, 2]);
    assert_eq!(run_all(&user, &format!("{render} 2"), 0.25).0, 0);
    user.render(0, "in.mkv -o whole.y4m --upscale 2");
    assert!(user.frames("joined.mkv", "yuv420p") == user.frames("whole.y4m", "yuv420p"));
    assert_eq!(user.track("joined.mkv")["width"], 96);
}

#[test]
fn finished_segments_are_kept_for_the_same_job_alone() {
    let user = user_or_skip!();
    let render = "render --intensity 0 --motion none media/pq.mp4 -o out.mkv --to 0.3";
    let left = |render: &str| split(&user, render, "1,0.16")[0]["shares"].as_array().unwrap().len();
    let group = split(&user, render, "1,0.16").remove(0);
    assert_eq!(run_share(&user, render, &group["shares"][1]).0, 0);
    assert_eq!([left(render), left(&format!("{render} --lossless"))], [1, 2]);
    assert!(run_share(&user, render, &group["then"]).1.contains("0.json is missing"));
    let other_model = run_share(&user, &format!("{render} --model test-small"), &group["shares"][0]);
    assert!(other_model.1.contains("this machine's model is test-small"), "{other_model:?}");
    let other_look = run_share(&user, &format!("{render} --precision exact"), &group["shares"][0]);
    assert!(other_look.1.contains("this machine has other settings"), "{other_look:?}");
    assert_eq!(run_all(&user, render, 0.16).0, 0);
    assert!(!std::fs::read(user.path("out.mkv")).unwrap().windows(5).any(|bytes| bytes == b"cpuid"));
}

#[test]
fn damage_in_an_early_segment_is_reported_by_the_join() {
    let user = user_or_skip!();
    let mut bytes = std::fs::read(user.path("media/base.mp4")).unwrap();
    let third = bytes.len() / 3;
    bytes[third..third + 3000].fill(0xFF);
    std::fs::write(user.path("in.mp4"), bytes).unwrap();
    let (status, errors) =
        run_all(&user, "render --intensity 0 --motion none --warm-up 0 in.mp4 -o out.mkv --lossless", 2.0);
    assert!(status == 1 && errors.contains("is damaged") && user.path("out.mkv").exists(), "{errors}");
}
