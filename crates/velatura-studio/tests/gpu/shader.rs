//! Edits of a scene's shader.

use crate::user::{User, changed, options};
use eframe::egui::{Key, Modifiers};

const SURVIVES: &str = "The last working shader goes on";

/// The same shader with its time running twice as fast.
fn hastened(source: &str) -> String {
    assert!(source.contains("canvas.time"), "{source}");
    source.replace("canvas.time", "(2.0 * canvas.time)")
}

fn text(user: &User) -> String {
    user.value("Shader text")
}

#[test]
fn a_bad_edit_shows_its_error_and_the_scene_survives() {
    let Some(mut user) = User::new(options("ink")) else { return };
    user.click("Edit shader");
    let (first, source) = (user.panels(), text(&user));
    user.type_into("Shader text", &format!("\n\nfn broken( {{\n{source}"));
    assert!(user.reads("line 3, column") && user.reads(SURVIVES));
    assert_eq!(user.panels(), first);
    user.slide("Green", 0.1);
    assert!(matches!(changed(&first, &user.panels()), [false, _, true]));

    user.type_into("Shader text", &hastened(&source));
    assert!(!user.reads(SURVIVES) && changed(&first, &user.panels())[0]);
    user.click("Revert");
    assert_eq!((text(&user), &user.panels()[0]), (source, &first[0]));
}

#[test]
fn a_watched_file_is_followed_however_it_is_saved() {
    let Some(mut user) = User::new(options("ink")) else { return };
    user.press(Modifiers::NONE, Key::E);
    let (first, source, path) = (user.panels(), text(&user), user.path("ink.wgsl"));
    user.click("Save as…");
    user.save_as("ink.wgsl");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), source);

    user.click("Close");
    std::fs::remove_file(&path).unwrap();
    std::fs::write(&path, "not a shader").unwrap();
    user.wait_until(|user| user.reads(SURVIVES));
    user.settle();
    assert_eq!(user.panels(), first);

    let windows = format!("\u{feff}{}", hastened(&source).replace('\n', "\r\n"));
    std::fs::write(&path, windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    user.wait_until(|user| !user.reads(SURVIVES));
    user.settle();
    assert!(text(&user) == hastened(&source) && changed(&first, &user.panels())[0]);
}
