//! `velatura studio`, without a window.

use crate::user::{User, run};

#[test]
fn without_a_display_or_the_feature_it_says_what_is_missing() {
    let user = User::new();
    user.run(2, "studio --size 0x10").says(&["two sides"]);
    user.run(2, "studio --frames 3").says(&["--record"]);
    user.run(2, "studio --encoding hdr").says(&["velatura render"]);
    let mut command = user.command("studio");
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
    if cfg!(not(feature = "studio")) {
        run(1, &mut command).says(&["--features studio"]);
    } else if cfg!(target_os = "linux") {
        run(1, &mut command).says(&["there is no display", "--record"]);
    }
}

#[cfg(all(feature = "studio", unix))]
mod recording {
    use super::*;
    use std::process::Command;
    use velatura::{Backend, MaskBlend, OffScreen, Precision, Style, Transfer};
    use velatura_media::image::{Choice, Image};

    const SMALL: &str = "studio --size 48x36 --backend cpu";

    /// A user with a folder `ink` of one frame, if there is a device to draw it.
    fn user() -> Option<User> {
        let user = User::new();
        let output = user.command(&format!("{SMALL} --scene ink --time 3 --record ink --frames 1")).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        if said.contains("there is no such device") {
            velatura_net::check::skip::no_adapter();
            return None;
        }
        assert!(output.status.success(), "{said}");
        Some(user)
    }

    fn image(user: &User, name: &str) -> Image {
        Image::open(&user.path(name), &Choice::default()).unwrap()
    }

    #[test]
    fn frames_follow_scene_time_and_nothing_is_replaced_unasked() {
        let Some(user) = user() else { return };
        user.run(0, &format!("{SMALL} --scene ink --time 2.5 --record a --frames 16 --no-history"))
            .says(&["16 frames"]);
        assert_eq!(image(&user, "a/frame_000015.png").samples, image(&user, "ink/frame_000000.png").samples);
        user.run(1, &format!("{SMALL} --record a")).says(&["frame_000000.png", "--overwrite"]);
        user.run(0, &format!("{SMALL} --record a --frames 1 --panel all --overwrite"));
        assert_eq!(image(&user, "a/frame_000000.png").width, 3 * 48);

        std::fs::write(user.path("bad.wgsl"), "fn").unwrap();
        user.run(1, &format!("{SMALL} --record b --shader bad.wgsl")).says(&["bad.wgsl", "line 1"]);
        user.run(1, &format!("{SMALL} --record b.png")).says(&["a folder of PNGs"]);
        user.run(1, &format!("{SMALL} --record b.gif")).says(&[".mp4"]);
        user.run(2, "studio --scene teapot").says(&["ink"]);
        run(1, user.command(&format!("{SMALL} --record b.mp4")).env("PATH", "")).says(&["install ffmpeg"]);
        assert_eq!(std::fs::read_dir(user.path("")).unwrap().count(), 3);
    }

    #[test]
    fn a_video_has_every_frame_at_thirty_a_second() {
        let Some(user) = user() else { return };
        for (name, size, format) in [("a.mp4", "48x36", "yuv420p"), ("b.mkv", "33x17", "yuv444p")] {
            user.run(0, &format!("studio --size {size} --backend cpu --record {name} --frames 4"));
            let mut probe = Command::new("ffprobe");
            probe.args("-v error -count_frames -of csv -show_entries".split(' '));
            probe.arg("stream=width,height,pix_fmt,color_space,r_frame_rate,nb_read_frames").arg(user.path(name));
            run(0, &mut probe).says(&[&format!("{},{format},bt709,30/1,4", size.replace('x', ","))]);
        }
    }

    #[test]
    fn an_upscaled_recording_has_all_panels_at_the_larger_size() {
        let Some(user) = user() else { return };
        for backend in ["cpu", "wgpu"] {
            let flags = format!("--backend {backend} --record {backend} --frames 1 --panel all --intensity 0");
            user.run(0, &format!("studio --scene ink --size 20x16 --upscale 2 {flags}"));
            let all = image(&user, &format!("{backend}/frame_000000.png"));
            assert_eq!((all.width, all.height), (120, 32));
            for index in (20..32).flat_map(|y| 120 * y..120 * y + 40) {
                let (source, result) = (all.samples.get(index), all.samples.get(index + 80));
                assert!(
                    (0..3).all(|c| (source[c] - result[c]).abs() < 1.5 / 255.0),
                    "{backend}: {source:?}, {result:?}"
                );
            }
        }
    }

    #[test]
    fn the_copied_command_gives_the_studios_picture() {
        let Some(user) = user() else { return };
        let (input, mut options) = (user.path("it's $HOME.png"), velatura_studio::Options::default());
        std::fs::rename(user.path("ink/frame_000000.png"), &input).unwrap();
        (options.origin, options.mask) = (velatura_studio::Origin::File((&input).into()), Some((&input).into()));
        let settings = &mut options.settings;
        (settings.model, settings.backend, settings.precision) =
            (Some("built-in-1".into()), Backend::Cpu, Precision::Exact);
        (settings.upscale, settings.scale, settings.passes) = (1.25, 0.75, 2);
        let it = &mut settings.controls;
        (it.style, it.tone, it.structure, it.auto_mask, it.skin, it.seed) = (Style::One, 1.5, -0.25, true, 2.0, 7);
        (it.intensity, it.color_strength, it.advance_seed, it.later_tone) = (0.9, 0.8, true, 0.5);
        (it.mask_blend, it.transfer, it.off_screen) = (MaskBlend::Max, Transfer::Oklab, OffScreen::Clamp);
        (it.paper_white, it.hdr_exposure, it.depth_tolerance, it.gain) = (2.0, -1.0, 0.2, [1.1, 1.0, 0.9]);
        let it = &mut it.grade;
        (it.black, it.white, it.temperature, it.tint, it.exposure) = (-0.02, 0.98, 0.1, -0.1, 1e-7);
        (it.contrast, it.zones, it.gamma, it.saturation, it.vibrance) =
            (0.2, [-0.1, 0.0, 0.1, 0.2, 0.3], 0.1, -0.2, 0.3);

        let line =
            settings.command(&input, "it's $HOME-nr.png".as_ref(), Some(&input)).replacen("velatura", "\"$0\"", 1);
        run(0, Command::new("sh").args(["-c", &line, env!("CARGO_BIN_EXE_velatura")]).current_dir(user.path("")));
        let export = velatura_studio::Export { path: user.path("seen"), panel: Default::default(), overwrite: false };
        velatura_studio::record(options, (&export, 1), |_| {}, |_| std::ops::ControlFlow::Continue(())).unwrap();
        assert_eq!(image(&user, "it's $HOME-nr.png").samples, image(&user, "seen/frame_000000.png").samples);
    }
}
