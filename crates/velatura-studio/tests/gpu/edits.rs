//! The user's work can be undone, and is not lost.

use crate::user::{PANELS, User, changed, options};
use eframe::egui::{Key, Modifiers, ViewportCommand, ViewportEvent, ViewportId};

fn paint(user: &mut User) {
    let panel = user.rect(PANELS[1]);
    user.click("Paint");
    user.drag(panel.lerp_inside([0.3, 0.5]), panel.lerp_inside([0.7, 0.5]));
}

/// Presses the window's close button, and says whether the window closes.
fn close(user: &mut User) -> bool {
    user.window.input_mut().viewports.entry(ViewportId::ROOT).or_default().events.push(ViewportEvent::Close);
    user.window.step();
    let stays =
        user.window.output().viewport_output[&ViewportId::ROOT].commands.contains(&ViewportCommand::CancelClose);
    user.settle();
    !stays
}

#[test]
fn a_drag_is_one_step_and_steps_go_both_ways() {
    let mut options = options("ink");
    options.settings.history = false;
    let Some(mut user) = User::new(options) else { return };
    let first = user.panels();
    user.slide("Red", 0.1);
    let graded = user.panels();
    user.click("Mono");
    assert_eq!(changed(&graded, &user.panels()), [false, true, true]);
    user.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(user.panels(), graded);
    user.click("Undo");
    assert_eq!(user.panels(), first);
    user.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    assert_eq!(user.panels(), graded);
}

#[test]
fn a_shader_and_a_mask_wait_for_their_source_and_closing_asks_about_them() {
    let mut options = options("ink");
    (options.settings.history, options.time) = (false, 0.0);
    let Some(mut user) = User::new(options) else { return };
    user.click("Edit shader");
    let (first, source) = (user.panels(), user.value("Shader text"));
    user.type_into("Shader text", &source.replace("canvas.time", "(3.0 + canvas.time)"));
    assert!(changed(&first, &user.panels())[0]);
    user.type_into("Shader text", "fn half_typed(");
    paint(&mut user);
    let edited = user.panels();

    user.write_photo("photo.png", [12, 9]);
    user.drop_file("photo.png");
    user.press(Modifiers::COMMAND, Key::Z);
    assert!(!close(&mut user) && user.reads("The shader of ink, and the mask of ink would be lost"));
    user.click("Go back");
    user.click("Ink");
    assert_eq!(user.value("Shader text"), "fn half_typed(");
    assert!(user.reads("The last working shader goes on"));
    assert_eq!(user.panels(), edited);

    user.click("Revert");
    user.click("Save mask");
    user.save_as("mask.png");
    assert!(close(&mut user));
}
