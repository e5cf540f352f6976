//! `--upscale` and `--size` for video.

use super::psnr;
use super::y4m::clip;
use crate::render::texture;
use crate::user::{User, run};
use std::fs::File;

/// The header of a Y4M file, and the bytes after it.
fn y4m(user: &User, name: &str) -> (String, Vec<u8>) {
    let mut bytes = std::fs::read(user.path(name)).unwrap();
    let frames = bytes.split_off(bytes.iter().position(|&byte| byte == b'\n').unwrap() + 1);
    (String::from_utf8(bytes).unwrap(), frames)
}

/// One frame of 4:2:0 with chroma sited on the left, of a picture that is 48x32 in `texture`'s units.
fn sampled(width: usize, height: usize) -> Vec<u8> {
    let mut bytes = b"FRAME\n".to_vec();
    for (plane, step) in [1, 2, 2].into_iter().enumerate() {
        for (x, y) in (0..height).step_by(step).flat_map(|y| (0..width).step_by(step).map(move |x| (x, y))) {
            let x = (x as f32 + 0.5) * 48.0 / width as f32 - 0.5;
            let y = (y as f32 + 0.5 * step as f32) * 32.0 / height as f32 - 0.5;
            bytes.push((98.5 + 60.0 * texture(0.7 * x, 0.7 * y)[plane]) as u8);
        }
    }
    bytes
}

#[test]
fn planes_of_any_size_lie_on_the_picture_that_was_sampled() {
    let user = User::new();
    let header = |width, height, aspect| format!("YUV4MPEG2 W{width} H{height} F25:1 Ip A{aspect} C420mpeg2\n");
    std::fs::write(user.path("in.y4m"), [header(48, 32, "1:1").into_bytes(), sampled(48, 32)].concat()).unwrap();
    for (flags, width, height, aspect) in
        [("--upscale 2", 96, 64, "1:1"), ("--upscale 2.1", 101, 67, "1:1"), ("--size 192x64", 192, 64, "1:2")]
    {
        let mut command = user.command(&format!("render - -o - --intensity 0 {flags}"));
        command.env("PATH", "").stdin(File::open(user.path("in.y4m")).unwrap());
        let seen = run(0, command.stdout(File::create(user.path("out.y4m")).unwrap()));
        seen.says(&[&format!("48x32 to {width}x{height}, mean change 0.00")]);
        let (found, frames) = y4m(&user, "out.y4m");
        assert_eq!(found, header(width, height, aspect));
        let quality = psnr(&frames, &sampled(width, height));
        assert!(quality > 53.0, "{flags}: {quality} dB");
    }
}

#[test]
fn history_and_comparisons_work_at_the_larger_size() {
    let user = User::new();
    std::fs::write(user.path("in.y4m"), clip(3)).unwrap();
    let frames = |flags: &str| {
        let report = user.render(0, &format!("in.y4m -o out.y4m --overwrite --upscale 2 --json {flags}")).json();
        (y4m(&user, "out.y4m").1, report["files"][0]["mean_change"].as_f64().unwrap())
    };
    let [(plain, _), (alone, _), (linked, change)] = ["--intensity 0", "--motion none", ""].map(frames);
    let first = plain.len() / 3;
    assert!(alone[..first] == linked[..first] && alone[first..] != linked[first..]);
    let sum: f64 = plain.iter().zip(&linked).map(|(a, b)| f64::from(a.abs_diff(*b))).sum();
    assert!(change > 0.5 && (change - sum / f64::from(3 * 96 * 64 * 3 / 2)).abs() < 1e-9, "{change}");

    let (side, _) = frames("--compare side");
    let row = |frames: &[u8], width: usize| frames[b"FRAME\n".len() + 40 * width..][..width].to_vec();
    assert!(psnr(&row(&side, 192), &[row(&plain, 96), row(&linked, 96)].concat()) > 45.0);
}

#[test]
fn alpha_and_deep_hdr_codes_are_enlarged() {
    let user = User::new();
    let alpha = [255, 255, 0, 0];
    let planes = [[120, 120, 235, 235], [128; 4], [128; 4], alpha].concat();
    std::fs::write(user.path("a.y4m"), [b"YUV4MPEG2 W4 H1 C444alpha\nFRAME\n", &planes[..]].concat()).unwrap();
    user.render(0, "a.y4m -o a2.y4m --size 8x1 --intensity 0");
    let (_, found) = y4m(&user, "a2.y4m");
    assert_eq!(found[6..11], [120; 5], "the hidden white does not show");
    assert_eq!(found[30..], [255, 255, 255, 203, 52, 0, 0, 0]);

    let codes: Vec<u8> =
        [[200_u16, 200, 900, 900], [512; 4], [512; 4]].concat().iter().flat_map(|c| c.to_le_bytes()).collect();
    std::fs::write(user.path("pq.y4m"), [b"YUV4MPEG2 W4 H1 C444p10\nFRAME\n", &codes[..]].concat()).unwrap();
    user.render(0, "pq.y4m -o pq2.y4m --size 8x1 --curve pq --intensity 0");
    let luma: Vec<u16> =
        y4m(&user, "pq2.y4m").1[6..22].as_chunks().0.iter().map(|&code| u16::from_le_bytes(code)).collect();
    assert!(luma.is_sorted() && luma[..3] == [200; 3] && luma[5..] == [900; 3], "{luma:?}");
}

#[test]
fn fields_are_not_mixed() {
    let user = User::new();
    std::fs::write(user.path("in.y4m"), [&b"YUV4MPEG2 W48 H32 It\n"[..], &sampled(48, 32)].concat()).unwrap();
    user.render(1, "in.y4m -o out.y4m --upscale 2").says(&["is interlaced", "deinterlace it first"]);
    user.render(0, "in.y4m -o out.y4m --size 64x32");
}

#[test]
fn an_encoded_output_has_the_aspect_and_the_colours_of_its_source() {
    let user = user_or_skip!();
    user.ffmpeg("-f lavfi -i color=0xE03020:s=360x48:d=0.08 -vf setsar=32/27 -pix_fmt yuv420p in.y4m");
    user.render(0, "in.y4m -o wide.mp4 --size 1280x144 --intensity 0").says(&["BT.601", "pixel aspect becomes 1:1"]);
    let track = user.track("wide.mp4");
    assert_eq!([&track["sample_aspect_ratio"], &track["color_space"]], ["1:1", "smpte170m"]);
    let [before, after] = ["in.y4m", "wide.mp4"].map(|file| user.frames(file, "rgb24"));
    assert!(psnr(&before[..300], &after[..300]) > 44.0);

    user.render(0, "in.y4m -o odd.mp4 --upscale 1.02").says(&["at this size"]);
    let track = user.track("odd.mp4");
    assert_eq!([&track["width"], &track["height"]], [367, 49]);
    assert_eq!(track["color_space"], serde_json::Value::Null);
}
