//! Controls and views.

use crate::user::{PANELS, User, changed, distance, options};
use eframe::egui::{Key, Modifiers, vec2};
use velatura::Backend;

#[test]
fn a_slider_changes_the_panels_that_follow_it_and_no_others() {
    let mut options = options("ink");
    options.settings.history = false;
    let Some(mut user) = User::new(options) else { return };
    let first = user.panels();
    assert!(distance(&first[0], &first[1]) > 1);
    assert_eq!(distance(&first[1], &first[2]), 0);
    assert!(user.reads("ms a frame") || user.reads(" s a frame"));
    user.slide("Tone", 1.0);
    let toned = user.panels();
    assert_eq!(changed(&first, &toned), [false, true, true]);
    user.slide("Red", 0.1);
    assert_eq!(changed(&toned, &user.panels()), [false, false, true]);
    user.click("Reset GRADE");
    user.click("Reset NETWORK");
    assert_eq!(user.panels(), first);
}

#[test]
fn the_pass_fills_all_three_panels_and_the_weight() {
    let mut options = options("ink");
    (options.settings.backend, options.settings.controls.gain) = (Backend::Wgpu, [1.0, 0.5, 0.5]);
    let Some(mut user) = User::new(options) else { return };
    let [source, nr, grade] = user.panels();
    assert!(user.reads("wgpu, fast") && distance(&source, &nr) > 1 && distance(&nr, &grade) > 20);
    user.click("Blend weight");
    let weight = user.picture();
    let painted: Vec<_> = weight.chunks(4).filter(|pixel| pixel[3] > 0).collect();
    assert!(painted.iter().any(|pixel| *pixel != painted[0]), "the network's weight varies");
    assert!(painted.iter().all(|pixel| pixel[0] == pixel[2]), "a first frame has no history, so it is grey");
}

#[test]
fn without_the_network_the_reason_shows_and_the_grade_works() {
    let mut options = options("ink");
    options.settings.model = Some("absent.dll".into());
    let Some(mut user) = User::new(options) else { return };
    assert!(user.reads("The network cannot run") && user.reads("no such model"));
    assert!(!user.reads("NR"));
    let first = user.panels();
    assert_eq!(distance(&first[0], &first[1]), 0);
    assert!(distance(&first[0], &first[2]) <= 1);
    user.slide("Saturation", 0.0);
    let grey = user.panels();
    assert_eq!(changed(&first, &grey), [false, false, true]);
    assert!(grey[2].chunks(4).all(|pixel| pixel[0].abs_diff(pixel[2]) <= 1));
    user.click("Use the built-in model");
    assert!(user.reads("NR") && !user.reads("cannot run"));
    std::fs::write(user.path("broken.dll"), "words").unwrap();
    user.drop_file("broken.dll");
    assert!(user.reads("cannot run") && user.reads("Model menu"));
    user.click("Model");
    user.click("built-in-1");
    assert!(user.reads("NR") && !user.reads("cannot run"));
}

#[test]
fn the_brush_holds_the_network_back_and_can_be_undone() {
    let mut options = options("ink");
    options.settings.history = false;
    let Some(mut user) = User::new(options) else { return };
    let (first, panel) = (user.panels(), user.rect(PANELS[1]));
    user.slide("Brush size", 1.0);
    user.slide("Softness", 0.0);
    user.click("Paint");
    for share in [0.1, 0.9] {
        user.drag(panel.lerp_inside([0.02, share]), panel.lerp_inside([0.98, share]));
    }
    assert!(distance(&user.panels()[0], &first[0]) > 20, "the mask shows on the source");
    user.click("Paint");
    assert!(distance(&user.panels()[1], &first[0]) <= 1);
    user.click("Undo");
    user.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(user.panels(), first);
}

#[test]
fn panels_zoom_and_pan_together_and_the_other_views_compare_them() {
    let mut options = options("ink");
    options.settings.controls.intensity = 0.0;
    let Some(mut user) = User::new(options) else { return };
    user.click("Fit");
    let (first, panel) = (user.panels(), user.rect(PANELS[2]));
    user.click("Fill");
    user.click("Pan");
    let filled = user.panels();
    user.drag(panel.center(), panel.center() + vec2(0.0, 40.0));
    let moved = user.panels();
    assert_eq!([changed(&first, &filled), changed(&filled, &moved)], [[true; 3]; 2]);
    assert!(moved[0] == moved[1] && moved[0] == moved[2]);

    user.click("Fit");
    user.click("Difference");
    assert!(user.picture().chunks(4).all(|pixel| pixel[3] == 0 || pixel[0].abs_diff(128) <= 1));
    user.slide("Intensity", 1.0);
    user.slide("Blue", 0.0);
    assert!(user.picture().chunks(4).any(|pixel| pixel[2] == 0 && pixel[3] > 0));
    user.press(Modifiers::NONE, Key::Num2);
    let blue = |user: &User| user.picture().chunks(4).filter(|pixel| pixel[2] > 0).count();
    let (half, line) = (blue(&user), user.rect("Wipe line").center());
    user.drag(line, line - vec2(600.0, 0.0));
    assert!(half > 1000 && blue(&user) == 0);
}

#[test]
fn a_drag_orbits_a_scene_that_has_motion() {
    let Some(mut user) = User::new(options("cubes")) else { return };
    let (first, middle) = (user.panels(), user.rect(PANELS[0]).center());
    user.drag(middle, middle + vec2(80.0, 10.0));
    assert_eq!(changed(&first, &user.panels()), [true; 3]);
    user.click("Reset SOURCE");
    assert_eq!(user.panels()[0], first[0]);
}
