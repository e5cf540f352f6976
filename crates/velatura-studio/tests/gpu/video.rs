//! Video and presets.

use crate::user::{User, distance, options};
use eframe::egui::{Key, Modifiers};
use std::process::Command;
use velatura::{Backend, Controls, Format, Frame, Image, ImageMut, Model, MotionEstimator, Renderer};
use velatura_media::Samples;

const SIZE: [u32; 2] = [48, 32];

/// Writes a texture that slides by, at five frames a second.
fn write_video(user: &User, name: &str, frames: u32) {
    let mut bytes = format!("YUV4MPEG2 W{} H{} F5:1 Ip A1:1 Cmono\n", SIZE[0], SIZE[1]).into_bytes();
    for frame in 0..frames {
        bytes.extend(b"FRAME\n");
        for (x, y) in (0..SIZE[1]).flat_map(|y| (0..SIZE[0]).map(move |x| ((x + frame) as f32, y as f32))) {
            bytes.push((128.0 + 50.0 * (0.4 * x + 0.1 * y).sin() + 40.0 * (0.5 * y - 0.13 * x).sin()) as u8);
        }
    }
    std::fs::write(user.path(name), bytes).unwrap();
}

fn still(user: &mut User, panel: &str, name: &str) -> Vec<u8> {
    user.click("Save still");
    user.click(panel);
    user.save_as(name);
    let Samples::U8(pixels) = user.image(name).samples else { panic!("{name} is not 8 bits") };
    pixels.into_flattened()
}

/// The last of these frames, rendered by the library with estimated motion.
fn rendered(frames: &[Vec<u8>]) -> Vec<u8> {
    let ([width, height], mut result) = (SIZE, frames[0].clone());
    let builder = Renderer::builder(&Model::open("built-in-1").unwrap(), width, height).backend(Backend::Cpu);
    let (mut renderer, mut estimator) = (builder.build().unwrap(), MotionEstimator::new(width, height).unwrap());
    for pixels in frames {
        let mut frame = Frame::new(Image::new(pixels, width, height, Format::Rgba8).unwrap());
        estimator.follow(&mut frame).unwrap();
        let mut output = ImageMut::new(&mut result, width, height, Format::Rgba8).unwrap();
        renderer.render(&frame, &Controls::default(), &mut output).unwrap();
    }
    result
}

#[test]
fn a_step_carries_history_and_a_jump_drops_it() {
    let Some(mut user) = User::new(options("ink")) else { return };
    write_video(&user, "a.y4m", 10);
    user.drop_file("a.y4m");
    user.slide("Timeline", 0.55);
    assert!(user.reads("0:01.00 / 0:02.00"));
    let first = still(&mut user, "Source", "5.png");
    user.press(Modifiers::NONE, Key::Period);
    let second = still(&mut user, "Source", "6.png");
    let stepped = still(&mut user, "Grade", "stepped.png");
    assert_eq!(distance(&stepped, &rendered(&[first, second.clone()])), 0);
    user.click("One frame on");
    user.click("One frame back");
    let jumped = still(&mut user, "Grade", "jumped.png");
    assert!(jumped == rendered(&[second]) && jumped != stepped);

    user.click("History");
    let words = user.copy_command();
    assert!(words[2].ends_with("a.y4m") && words[4].ends_with("a-rendered.y4m"));
    assert_eq!(words[5..].join(" "), "--model built-in-1 --backend cpu --motion none");
}

#[test]
fn a_video_plays_round_and_outlives_its_file() {
    let Some(mut user) = User::new(options("ink")) else { return };
    write_video(&user, "a.y4m", 3);
    user.drop_file("a.y4m");
    user.window.key_press(Key::Space);
    for time in ["0:00.20 /", "0:00.40 /", "0:00.00 /"] {
        user.wait_until(|user| user.reads(time));
    }
    std::fs::write(user.path("words.y4m"), "YUV4MPEG2 words").unwrap();
    user.press(Modifiers::NONE, Key::Space);
    user.drop_file("words.y4m");
    assert!(user.reads("words.y4m") && user.reads("Timeline"));
    user.slide("Timeline", 1.0);
    let last = user.panels();
    // Windows does not remove a file that is open.
    if cfg!(unix) {
        std::fs::remove_file(user.path("a.y4m")).unwrap();
        user.slide("Timeline", 0.0);
        assert!(user.reads("no such file") && !user.reads("cannot run"));
        assert_eq!(user.panels()[0], last[0]);
    }
}

#[test]
fn a_seek_through_ffmpeg_finds_its_frame() {
    let Some(mut user) = User::new(options("ink")) else { return };
    write_video(&user, "a.y4m", 50);
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-v", "error", "-i", "a.y4m", "-c:v", "ffv1", "-g", "7", "a.mkv"]).current_dir(user.path(""));
    let Ok(status) = ffmpeg.status() else { return velatura_net::check::skip::say_skipped("there is no ffmpeg") };
    assert!(status.success());
    let [plain, sought] = ["a.y4m", "a.mkv"].map(|name| {
        user.drop_file(name);
        user.slide("Timeline", 0.75);
        assert!(user.reads("0:07.40 / 0:10.00"));
        user.panels()
    });
    assert_eq!(distance(&plain[0], &sought[0]), 0);
}

#[test]
fn a_preset_takes_the_mask_with_it_and_loads_as_one_step() {
    let mut options = options("ink");
    options.settings.history = false;
    let Some(mut user) = User::new(options) else { return };
    user.click("Warm");
    user.click("Invert mask");
    let saved = user.panels();
    user.click("Presets");
    user.click("Save a preset…");
    user.save_as("warm.toml");
    assert!(std::fs::read_to_string(user.path("warm.toml")).unwrap().contains(r#"mask = "warm-mask.png""#));
    user.click("Reset MASK");
    user.click("Mono");
    let mono = user.panels();
    user.drop_file("warm.toml");
    assert_eq!(user.panels(), saved);
    user.click("Undo");
    assert_eq!(user.panels(), mono);

    std::fs::write(user.path("bad.toml"), "tone = 3\nstructur = 2").unwrap();
    user.drop_file("bad.toml");
    assert!(user.reads("did you mean structure?") && user.panels() == mono);
}
