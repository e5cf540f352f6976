//! Small windows, and the first thing that a newcomer sees.

use crate::user::{User, options};
use eframe::egui::{Key, Modifiers, Pos2, Rect, Role, vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use velatura_studio::Options;

const WINDOWS: [[f32; 2]; 6] =
    [[360.0, 640.0], [390.0, 844.0], [667.0, 375.0], [800.0, 600.0], [1170.0, 700.0], [1280.0, 720.0]];

fn widgets(user: &User) -> Vec<(String, Rect)> {
    let roles = [Role::Button, Role::ComboBox, Role::Slider, Role::SpinButton, Role::CheckBox, Role::TextInput];
    let all = user.window.query_all_by(move |node| roles.contains(&node.role()));
    all.map(|node| (node.accesskit_node().label().unwrap_or_default(), node.rect())).collect()
}

/// Columns and cards scroll up and down, but nothing scrolls sideways.
#[track_caller]
fn assert_nothing_is_off_the_side(user: &User, width: f32) {
    for (label, rect) in widgets(user) {
        assert!(rect.left() >= 0.0 && rect.right() <= width, "{label} is at {rect} in a window of {width}");
    }
}

#[test]
fn every_control_can_be_reached_in_every_window() {
    let Some(mut user) = User::new(options("ink")) else { return };
    user.write_photo("a photograph with a very long name indeed.png", [12, 9]);
    user.drop_file("a photograph with a very long name indeed.png");
    user.press(Modifiers::NONE, Key::Num3);
    for [width, height] in WINDOWS {
        user.window.set_size(vec2(width, height));
        user.settle();
        let (window, picture) = (Rect::from_min_size(Pos2::ZERO, vec2(width, height)), user.rect("Picture"));
        assert!(window.contains_rect(picture) && picture.width() >= 290.0, "{picture} in {window}");
        let bars: Vec<_> = widgets(&user).into_iter().filter(|(_, rect)| rect.bottom() <= picture.top()).collect();
        assert!(["Open…", "Save still", "Gain"].iter().all(|label| bars.iter().any(|it| it.0 == *label)));
        for (index, (label, rect)) in bars.iter().enumerate() {
            let covered = bars[..index].iter().find(|other| other.1.intersects(rect.shrink(1.0)));
            assert_eq!(covered, None, "{label} at {rect} in {window}");
        }
        for tab in ["SOURCE", "NETWORK", "MASK", "GRADE", "ENGINE"] {
            if let Some(button) = user.window.query_by_role_and_label(Role::Button, tab) {
                button.click();
                user.settle();
            }
            assert!(user.reads(&format!("Reset {tab}")));
            assert_nothing_is_off_the_side(&user, width);
        }
        user.click("Save still");
        assert!(["Path", "Cancel", "Save"].iter().all(|label| window.contains_rect(user.rect(label))), "{window}");
        assert_nothing_is_off_the_side(&user, width);
        user.click("Cancel");
    }
}

#[test]
fn it_opens_on_the_sample_whose_upscale_goes_with_it() {
    let mut first = Options::default();
    // The network would take long over this many pixels.
    first.settings.model = Some("absent.dll".into());
    first.prefer_sample();
    let Some(mut user) = User::new(first) else { return };
    assert!(user.reads("neural network") && user.reads("Wipe line") && user.reads("320 × 200"));
    assert_eq!(user.number("Upscale"), 2.0);
    user.slide("Red", 0.1);
    user.write_photo("photo.png", [12, 9]);
    user.drop_file("photo.png");
    assert!(!user.reads("neural network"));
    user.click("Undo");
    assert_eq!([user.number("Upscale"), user.number("Red")], [1.0; 2]);
}
