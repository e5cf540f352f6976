//! Y4M, with no ffmpeg at all.

use crate::render::texture;
use crate::user::{User, run};
use std::fs::File;

const HEADER: &str = "YUV4MPEG2 W48 H32 F25:1 Ip A1:1 C420mpeg2 XCOLORRANGE=LIMITED\n";
pub const FRAME_BYTES: usize = 48 * 32 * 3 / 2;

/// A slow pan.
pub fn clip(frames: usize) -> Vec<u8> {
    clip_moving(frames, 0.7)
}

fn clip_moving(frames: usize, speed: f32) -> Vec<u8> {
    let mut bytes = HEADER.as_bytes().to_vec();
    for frame in 0..frames {
        bytes.extend(b"FRAME\n");
        for (plane, step) in [1, 2, 2].into_iter().enumerate() {
            let places = (0..32).step_by(step).flat_map(|y| (0..48).step_by(step).map(move |x| (x as f32, y as f32)));
            bytes.extend(places.map(|(x, y)| (78.0 + 100.0 * texture(x + speed * frame as f32, y)[plane]) as u8));
        }
    }
    bytes
}

#[test]
fn pipes_need_no_ffmpeg_and_anything_else_says_how_to_get_it() {
    let user = User::new();
    std::fs::write(user.path("in.y4m"), clip(5)).unwrap();
    let piped = |status, flags: &str| {
        let mut command = user.command(&format!("render --stand-in - {flags}"));
        command.env("PATH", "").stdin(File::open(user.path("in.y4m")).unwrap());
        let seen = run(status, command.stdout(File::create(user.path("stdout")).unwrap()));
        (std::fs::read(user.path("stdout")).unwrap(), seen)
    };
    let (same, seen) = piped(0, "-o - --intensity 0 --json");
    assert!(same == clip(5));
    seen.says(&["\"frames\": 5"]);
    let (changed, _) = piped(0, "-o -");
    assert!(changed.len() == same.len() && changed != same);
    piped(1, "-o out.mp4").1.says(&["video needs ffmpeg, which is not on the PATH", "apt install ffmpeg"]);
    piped(1, "-o in.y4m --overwrite").1.says(&["never replaced"]);
}

#[test]
fn bad_y4m_is_named_and_whole_frames_are_saved() {
    let user = User::new();
    std::fs::write(user.path("short.y4m"), &clip(3)[..clip(3).len() - 9]).unwrap();
    user.render(1, "short.y4m -o out.y4m --intensity 0").says(&["last frame is cut short", "the 2 frames"]);
    assert!(std::fs::read(user.path("out.y4m")).unwrap() == clip(2));
    for (fields, cause) in [("W99999 H99999", "the limit is"), ("H2", "no pixels"), ("W2 H2 C420p99", "C420p99")] {
        std::fs::write(user.path("bad.y4m"), format!("YUV4MPEG2 {fields}\n")).unwrap();
        user.render(1, "bad.y4m -o never.y4m").says(&[cause]);
    }
}

#[test]
fn segments_join_without_a_seam() {
    let user = User::new();
    std::fs::write(user.path("in.y4m"), clip(40)).unwrap();
    let render = |flags: &str| {
        user.render(0, &format!("in.y4m -o out.y4m --overwrite --advance-seed {flags}"));
        std::fs::read(user.path("out.y4m")).unwrap().split_off(HEADER.len())
    };
    let (whole, first) = (render(""), render("--to 1.2"));
    assert!(first.len() == 30 * (FRAME_BYTES + 6) && whole.starts_with(&first));
    let seam = |second: Vec<u8>| {
        assert_eq!(first.len() + second.len(), whole.len());
        second.iter().zip(&whole[first.len()..]).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
    };
    assert!(seam(render("--from 0:01.2")) <= 1);
    assert!(seam(render("--from 1.2 --warm-up 0")) > 2);
}

#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_grow_with_length() {
    use std::io::Write;
    use std::process::Stdio;

    let user = User::new();
    let mut command = user.command("render --stand-in - -o - --disabled");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let (mut input, clip) = (child.stdin.take().unwrap(), clip(100));
    input.write_all(HEADER.as_bytes()).unwrap();
    let mut kilobytes_after = |repeats: usize| {
        (0..repeats).for_each(|_| input.write_all(&clip[HEADER.len()..]).unwrap());
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let resident = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
        resident.trim_end_matches("kB").trim().parse::<usize>().unwrap()
    };
    // The pipe holds 450 frames, so about 150 have been rendered, and then 1550.
    let (short, long) = (kilobytes_after(6), kilobytes_after(14));
    drop(input);
    assert!(child.wait().unwrap().success());
    assert!(long < short + 500 * FRAME_BYTES / 1024, "{short} kB grew to {long} kB");
}

#[test]
fn history_halves_the_flicker_of_the_first_built_in_model() {
    const FRAMES: usize = 10;
    const PAN: usize = 2;
    let user = User::new();
    let source = clip_moving(FRAMES, PAN as f32);
    std::fs::write(user.path("in.y4m"), &source).unwrap();
    let flicker = |motion: &str| {
        user.run(0, &format!("render in.y4m -o {motion}.y4m --motion {motion} --backend cpu"));
        let result = std::fs::read(user.path(&format!("{motion}.y4m"))).unwrap();
        let edit = |frame: usize, at: usize| {
            let at = HEADER.len() + frame * (FRAME_BYTES + 6) + 6 + at;
            i32::from(result[at]) - i32::from(source[at])
        };
        let places = (4..FRAMES).flat_map(|frame| (0..48 * 32).filter(|at| at % 48 < 40).map(move |at| (frame, at)));
        places.map(|(frame, at)| (edit(frame, at) - edit(frame - 1, at + PAN)).abs()).sum::<i32>()
    };
    let (with, without) = (flicker("estimate"), flicker("none"));
    assert!(2 * with <= without, "{with} against {without}");
}

#[test]
fn a_player_that_quits_ends_the_render_quietly() {
    let user = User::new();
    std::fs::write(user.path("in.y4m"), clip(3)).unwrap();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let seen = run(1, user.command("render --stand-in in.y4m -o -").stdout(writer));
    assert!(!seen.err.contains("error"), "{}", seen.err);
}
