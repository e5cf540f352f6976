//! `velatura render`. Most of it runs on the stand-in for the network.

mod controls;
mod files;
mod paths;
mod presets;
mod sequences;
mod upscale;
mod view;

use crate::user::{Seen, User};
use velatura_media::image::{Choice, Format, Image, Save};
use velatura_media::{Depth, Samples};

/// A smooth colour texture with no repeats, at any position.
pub fn texture(x: f32, y: f32) -> [f32; 4] {
    let wave = |a: f32, b: f32| 0.5 + 0.2 * (a * x + b * y).sin() + 0.15 * (0.37 * b * x - 0.61 * a * y).cos();
    [wave(0.31, 0.17), wave(0.13, 0.41), wave(0.23, -0.29), 1.0]
}

pub fn painted(width: usize, height: usize, depth: Depth, paint: impl Fn(f32, f32) -> [f32; 4] + Sync) -> Image {
    let pixel = |index: usize| paint((index % width) as f32, (index / width) as f32);
    Image::new(width, height, Samples::from_fn(depth, width * height, &pixel))
}

impl User {
    pub fn put(&self, name: &str, image: Image) {
        let format = Format::from_name(name.as_ref()).unwrap();
        image.save(&self.path(name), Save { format, quality: 95, overwrite: true }).unwrap();
    }

    fn put_photo(&self, name: &str) {
        self.put(name, painted(48, 32, Depth::U8, texture));
    }

    pub fn image(&self, name: &str) -> Image {
        Image::open(&self.path(name), &Choice::default()).unwrap()
    }

    #[track_caller]
    pub fn render(&self, status: i32, arguments: &str) -> Seen {
        self.run(status, &format!("render --stand-in {arguments}"))
    }

    /// The names in a folder, hidden ones too.
    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

#[test]
fn a_photo_goes_through_the_real_network() {
    let user = User::new();
    user.put_photo("photo.jpg");
    let seen = user.run(0, "render photo.jpg -o out.png --model test-small --backend cpu");
    seen.says(&["test-small", "back end cpu", "precision", "photo.jpg -> out.png  48x32, mean change"]);
    assert_ne!(user.image("out.png").samples, user.image("photo.jpg").samples);
    user.run(0, "render photo.jpg -o same.png --intensity 0").says(&["mean change 0.00"]);
    assert_eq!(user.image("same.png").samples, user.image("photo.jpg").samples);
}
