//! Images in, and stills, clips and commands out.

use crate::user::{User, options};
use eframe::egui::{Key, Modifiers};
use velatura::{Controls, Format, Frame, Image, ImageMut, Model, Renderer};
use velatura_media::{Depth, Samples, image as media};

fn bytes(samples: &Samples) -> &[u8] {
    let Samples::U8(pixels) = samples else { panic!("{:?} is not 8 bits", samples.depth()) };
    pixels.as_flattened()
}

#[test]
fn a_dropped_image_is_saved_at_its_own_size_with_the_bytes_of_the_library() {
    let Some(mut user) = User::new(options("ink")) else { return };
    user.write_photo("my photo.png", [37, 21]);
    user.drop_file("my photo.png");
    user.slide("Blue", 0.0);
    user.click("Save still");
    assert_eq!(user.value("Path"), "my photo-grade.png");
    user.click("NR");
    assert_eq!(user.value("Path"), "my photo-nr.png");
    user.click("Grade");
    user.save_as("out.png");
    assert!(user.reads(&format!("Saved {}", user.path("out.png").display())));

    let (source, mut expected, mut controls) =
        (user.image("my photo.png"), vec![0_u8; 4 * 37 * 21], Controls::default());
    controls.gain[2] = 0.0;
    let frame = Frame::new(Image::new(bytes(&source.samples), 37, 21, Format::Rgba8).unwrap());
    let renderer = Renderer::builder(&Model::open("built-in-1").unwrap(), 37, 21).backend(velatura::Backend::Cpu);
    let mut output = ImageMut::new(&mut expected, 37, 21, Format::Rgba8).unwrap();
    renderer.build().unwrap().render(&frame, &controls, &mut output).unwrap();
    assert_eq!(bytes(&user.image("out.png").samples), expected);

    user.press(Modifiers::COMMAND, Key::S);
    user.save_as("my photo.png");
    assert!(user.reads("already exists; tick Replace"));
    assert_eq!(user.image("my photo.png").samples, source.samples);

    let words = user.copy_command();
    assert_eq!(user.path("my photo.png").to_str(), Some(&*words[2]));
    assert!(words[4].ends_with("my photo-rendered.png") && words.join(" ").ends_with("--backend cpu --gain 1,1,0"));
}

#[test]
fn the_upscale_slider_enlarges_what_is_saved() {
    let Some(mut user) = User::new(options("ink")) else { return };
    user.write_photo("photo.png", [12, 9]);
    user.drop_file("photo.png");
    user.slide("Upscale", 1.0);
    user.click("Save still");
    user.save_as("out.png");
    assert_eq!(user.image("out.png").frame_size(), [48, 36]);
}

#[test]
fn deep_and_hdr_images_keep_their_range_and_alpha() {
    let Some(mut user) = User::new(options("ink")) else { return };
    for (name, depth, most) in [("deep.png", Depth::U16, 1.0), ("bright.exr", Depth::F32, 40.0)] {
        let pixel = |index: usize| [most * index as f32 / 200.0, 0.123, 0.25, if index < 20 { 0.5 } else { 1.0 }];
        let mut image = media::Image::new(20, 10, Samples::from_fn(depth, 200, &pixel));
        image.alpha = media::Alpha::Straight;
        let format = media::Format::from_name(name.as_ref()).unwrap();
        image.save(&user.path(name), media::Save { format, quality: 95, overwrite: false }).unwrap();
        user.drop_file(name);
        user.click("Save still");
        user.click("Source");
        user.save_as(&format!("again-{name}"));
        assert_eq!(user.image(&format!("again-{name}")).samples, user.image(name).samples, "{name}");
    }
}

#[test]
fn a_bad_file_is_named_and_the_source_stays() {
    let Some(mut user) = User::new(options("ink")) else { return };
    let first = user.panels();
    for name in ["notes.png", "broken.glb"] {
        std::fs::write(user.path(name), "words").unwrap();
        user.drop_file(name);
        assert!(user.reads(name));
        assert_eq!(user.panels(), first);
    }
    assert!(!user.reads("notes.png"));
    user.click("Dismiss");
    user.click("1 earlier error");
    assert!(user.reads("notes.png") && !user.reads("broken.glb"));
}

#[test]
fn a_clip_starts_afresh_and_holds_the_controls() {
    let Some(mut user) = User::new(options("cubes")) else { return };
    for name in ["one", "two"] {
        user.click("Record");
        user.type_into("Frames", "3");
        user.type_into("Path", user.path(name).to_str().unwrap());
        user.window.key_press(Key::Enter);
        user.window.key_press(Key::H);
        user.settle();
        assert!(user.reads("Saved 3 frames"));
        // This leaves another history behind.
        user.slide("Intensity", 0.3);
        user.slide("Intensity", 1.0);
    }
    let frames = |name| [0, 1, 2].map(|number| user.image(&format!("{name}/frame_00000{number}.png")).samples);
    assert!(frames("one") == frames("two") && frames("one")[0] != frames("one")[1]);
    assert_eq!(std::fs::read_dir(user.path("one")).unwrap().count(), 3);
}
