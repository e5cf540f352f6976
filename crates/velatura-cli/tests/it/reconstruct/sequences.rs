use super::files::{SIZE, channel, flat, noisy, planes, rmse, set, truth, user, write, write_changed, write_frames};
use crate::user::User;
use serde_json::json;
use std::fs;

#[test]
fn a_sequence_comes_out_clean_with_its_alpha_and_textures() {
    let Some(user) = user() else { return };
    write_frames(&user, "shot", 1..=10);
    user.run(0, "reconstruct shot -o clean --no-look-ahead").says(&[
        "no cameras.json",
        "no Roughness",
        "clean/f10.exr (48x36)",
    ]);
    let ratio = |number| {
        let clean = channel(&user.path(&format!("clean/f{number:02}.exr")), "G");
        rmse(&clean, &truth(number)) / rmse(&noisy(number), &truth(number))
    };
    assert!(ratio(10) < 0.25 && ratio(10) < 0.6 * ratio(1), "{} and then {}", ratio(1), ratio(10));
    assert!(channel(&user.path("clean/f10.exr"), "A").iter().all(|&alpha| alpha == 0.75));
}

#[test]
fn a_gap_a_bad_frame_and_a_cut_each_start_afresh() {
    let Some(user) = user() else { return };
    write_frames(&user, "shot", [1, 3, 5, 6, 7]);
    fs::write(user.path("shot/f04.exr"), &fs::read(user.path("shot/f03.exr")).unwrap()[..900]).unwrap();
    let cameras = json!({"frames": {"1": {}, "3": {}, "4": {}, "05": {}, "6": {"reset": true}, "7": {}}});
    fs::write(user.path("shot/cameras.json"), format!("\u{feff}{cameras:#}").replace('\n', "\r\n")).unwrap();
    user.run(1, "reconstruct shot/f##.exr -o all --no-look-ahead")
        .says(&["f04.exr: this OpenEXR file is damaged", "1 of 6 frames failed"]);
    user.run(0, "reconstruct shot/f03.exr shot/f05.exr shot/f07.exr -o apart");
    user.run(0, "reconstruct shot/f06.exr -o apart");
    let is_fresh = |name| channel(&user.path("all").join(name), "R") == channel(&user.path("apart").join(name), "R");
    assert_eq!(["f03.exr", "f05.exr", "f06.exr", "f07.exr"].map(is_fresh), [true, true, true, false]);
}

#[test]
fn frames_are_enlarged_and_pass_through_the_network() {
    let Some(user) = user() else { return };
    write_frames(&user, "shot", 1..=2);
    user.run(0, "reconstruct shot -o big_###.png --upscale 1.5").says(&["no jitter", "big_002.png (72x54)"]);
    let camera = |x: f32| {
        let view = [[1.0, 0.0, 0.0, x], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]];
        let projection = [[1.5, 0.0, 0.0, 0.0], [0.0, 2.0, 0.0, 0.0], [0.0, 0.0, -1.0, -0.2], [0.0, 0.0, -1.0, 0.0]];
        json!({"world_to_view": view, "view_to_clip": projection, "jitter": [x, 0.25]})
    };
    fs::write(user.path("c.json"), json!({"frames": {"1": camera(0.0), "2": camera(0.14)}}).to_string()).unwrap();
    let [plain, unchanged, changed] = ["", "--neural --intensity 0", "--neural --backend cpu"].map(|flags| {
        user.run(0, &format!("reconstruct shot -o out --overwrite --float --cameras c.json --size 64x40 {flags}"));
        channel(&user.path("out/f02.exr"), "G")
    });
    assert_eq!((plain.len(), &unchanged), (64 * 40, &plain));
    assert!((1e-4..0.2).contains(&rmse(&changed, &plain)), "{}", rmse(&changed, &plain));
    user.run(1, "reconstruct shot -o huge --size 97x40").says(&["is 48x36, so --size must be from that to 96x72"]);
}

#[test]
fn passes_are_found_under_each_of_their_names() {
    let Some(user) = user() else { return };
    let renamed = |changes: &[(&str, &str)]| {
        let rename = |name: String| changes.iter().fold(name, |name, (old, new)| name.replace(old, new));
        planes(1).into_iter().map(|(name, values)| (rename(name), values)).collect::<Vec<_>>()
    };
    let black = |layer: &str| {
        renamed(&[("ViewLayer", layer)]).into_iter().map(|(name, _)| (name, vec![0.0; SIZE[0] * SIZE[1]]))
    };
    let files = [
        (planes(1), ""),
        (renamed(&[("DiffCol", "Diffuse Color"), ("GlossCol", "Glossy Color"), ("ViewLayer", "View.001")]), ""),
        (renamed(&[("ViewLayer.", ""), ("Combined", "Image"), ("Depth.Z", "Depth.V")]), ""),
        (renamed(&[("Combined", "Noisy Image")]).into_iter().chain(black("ViewLayer").take(4)).collect(), ""),
        (planes(1).into_iter().chain(black("Composite").take(4)).collect(), ""),
        (planes(1).into_iter().chain(black("Back")).collect(), "--layer viewlayer"),
    ];
    let results = files.map(|(planes, flags)| {
        write(&user.path("still.exr"), planes);
        user.run(0, &format!("reconstruct still.exr -o out.exr --overwrite {flags}"));
        channel(&user.path("out.exr"), "B")
    });
    assert!(results.iter().all(|result| *result == results[0]));
    user.run(1, "reconstruct still.exr -o x.exr --layer front").says(&["no view layer named front", "Back"]);
    write(&user.path("still.exr"), renamed(&[("Vector", "Mist"), ("GlossCol", "AO")]));
    user.run(1, "reconstruct still.exr -o x.exr").says(&["still.exr: lacks these passes: Vector, Glossy Color"]);
}

#[test]
fn denoising_data_stands_in_for_normals_and_albedos() {
    let Some(user) = user() else { return };
    let albedo = |number| planes(number).into_iter().find(|(name, _)| name.contains("DiffCol")).unwrap().1;
    write_changed(&user, "lobes", 1..=2, |_, planes| set(planes, "GlossCol", "RGB", flat(0.0)));
    write_changed(&user, "usual", 1..=2, |number, planes| {
        planes.retain(|(name, _)| !name.contains("Col.") && !name.contains("Normal"));
        set(planes, "Denoising Albedo", "RGB", albedo(number));
        set(planes, "Denoising Normal", "XY", flat(0.0));
        set(planes, "Denoising Normal", "Z", flat(-1.0));
    });
    let [lobes, usual] = ["lobes", "usual"].map(|folder| {
        user.run(0, &format!("reconstruct {folder} -o out --overwrite"));
        channel(&user.path("out/f02.exr"), "G")
    });
    assert!(usual == lobes && rmse(&usual, &truth(2)) < 0.5 * rmse(&noisy(2), &truth(2)));
}

#[test]
fn a_pixel_whose_first_sample_met_the_sky_is_denoised_like_its_neighbours() {
    let Some(user) = user() else { return };
    write_frames(&user, "whole", [1]);
    let depth: Vec<_> = (0..SIZE[0] * SIZE[1]).map(|index| if index % 7 == 0 { 1e10 } else { 5.0 }).collect();
    write_changed(&user, "holed", [1], |_, planes| set(planes, "Depth", "Z", depth.clone()));
    let [whole, holed] = ["whole", "holed"].map(|folder| {
        user.run(0, &format!("reconstruct {folder} -o out --overwrite"));
        channel(&user.path("out/f01.exr"), "G")
    });
    assert!(holed == whole);
}

#[test]
fn mistakes_are_refused_before_any_work() {
    let user = User::new();
    write_frames(&user, "shot", 1..=2);
    write_frames(&user, "taken", [2]);
    let identity = "[[1,0,0,0],[0,1,0,0],[0,0,1,0],[0,0,0,1]]";
    let transposed =
        format!(r#""world_to_view": {}, "view_to_clip": {identity}"#, identity.replace("[0,0,0,1]", "[3,0,0,1]"));
    for (entry, message) in [
        ("", "has no frame 2"),
        (r#""jiter": [0, 0]"#, "unknown field `jiter`"),
        (&format!(r#""view_to_clip": {identity}"#), "frame 1: give both"),
        (&transposed, "give rows, not columns"),
    ] {
        fs::write(user.path("c.json"), format!(r#"{{"frames": {{"1": {{{entry}}}}}}}"#)).unwrap();
        user.run(1, "reconstruct shot -o out --cameras c.json").says(&["c.json", message]);
    }
    for (status, arguments, message) in [
        (1, "shot -o shot/../shot --overwrite", "never replaced"),
        (1, "shot -o taken", "f02.exr already exists"),
        (1, "shot taken -o out", "not numbered frames of one sequence"),
        (1, "shot/g##.exr -o out", "found no OpenEXR files"),
        (2, "shot -o out.exr", "many frames"),
        (2, "shot -o out.avi", "cannot be written"),
        (2, "shot -o out_##.mp4", "cannot be written"),
        (2, "shot -o out.mp4 --fps 0", "--fps is 0"),
        (2, "shot -o out --no-denoise --halo-limit 2", "cannot be used with"),
        (2, "shot -o out --neural --alpha straight", "do not apply"),
        (2, "shot -o out --upscale 2.5", "from 1 to 2"),
        (2, "shot -o out --intensity 0.5", "without --neural"),
    ] {
        user.run(status, &format!("reconstruct {arguments}")).says(&[message]);
    }
    assert!(!user.path("out").exists() && !user.path("taken/f01.exr").exists());
}
