//! A noisy, striped wall that slides right and down, in Blender's passes.

use crate::user::User;
use exr::prelude::{AnyChannel, AnyChannels, FlatSamples, Image, WritableImage};
use std::path::Path;
use velatura_media::image::Channels;

pub const SIZE: [usize; 2] = [48, 36];
/// Pixels a frame, with y down.
const SLIDE: [f32; 2] = [1.0, 2.0];

pub type Planes = Vec<(String, Vec<f32>)>;

/// Without an adapter, the test says that it was skipped; in CI, it fails.
pub fn user() -> Option<User> {
    if velatura_wgpu::Adapter::list().is_empty() {
        velatura_net::check::skip::no_adapter();
        return None;
    }
    Some(User::new())
}

/// A function of the place on the wall that each pixel shows.
fn plane(number: u32, value: impl Fn(f32, f32) -> f32) -> Vec<f32> {
    let [right, down] = SLIDE.map(|step| step * number as f32);
    (0..SIZE[0] * SIZE[1]).map(|i| value((i % SIZE[0]) as f32 - right, (i / SIZE[0]) as f32 - down)).collect()
}

fn albedo(x: f32, _: f32) -> f32 {
    if x.rem_euclid(6.0) < 3.0 { 0.2 } else { 0.7 }
}

pub fn truth(number: u32) -> Vec<f32> {
    plane(number, |x, y| (albedo(x, y) + 0.04) * (1.0 + 0.6 * (0.3 * y).sin()))
}

pub fn noisy(number: u32) -> Vec<f32> {
    with_noise(truth(number), number)
}

/// Each value times a number from 0 to 2.
pub fn with_noise(values: Vec<f32>, seed: u32) -> Vec<f32> {
    let mut state = u64::from(seed) + 1;
    let mut noise = || {
        state = (state ^ state >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(1);
        (state >> 40) as f32 / (1 << 23) as f32
    };
    values.into_iter().map(|value| value * noise()).collect()
}

/// As Blender 3 writes them: y is up, and a dielectric's glossy colour is 1.
pub fn planes(number: u32) -> Planes {
    let all = |value: f32| plane(number, |_, _| value);
    let passes = [
        ("Combined", "RGB", noisy(number)),
        ("Combined", "A", all(0.75)),
        ("Depth", "Z", all(5.0)),
        ("Vector", "X", all(-SLIDE[0])),
        ("Vector", "Y", all(SLIDE[1])),
        ("Normal", "XY", all(0.0)),
        ("Normal", "Z", all(1.0)),
        ("DiffCol", "RGB", plane(number, albedo)),
        ("GlossCol", "RGB", all(1.0)),
    ];
    let each = |(pass, letters, values): &(&str, &str, Vec<f32>)| -> Planes {
        letters.chars().map(|letter| (format!("ViewLayer.{pass}.{letter}"), values.clone())).collect()
    };
    passes.iter().flat_map(each).collect()
}

pub fn flat(value: f32) -> Vec<f32> {
    vec![value; SIZE[0] * SIZE[1]]
}

/// Gives these channels of a pass these values, whether they were there or not.
pub fn set(planes: &mut Planes, pass: &str, letters: &str, values: Vec<f32>) {
    for letter in letters.chars() {
        let name = format!("ViewLayer.{pass}.{letter}");
        planes.retain(|(other, _)| *other != name);
        planes.push((name, values.clone()));
    }
}

/// Writes frames, each after `change` has had its way with it.
pub fn write_changed(
    user: &User,
    folder: &str,
    numbers: impl IntoIterator<Item = u32>,
    change: impl Fn(u32, &mut Planes),
) {
    for number in numbers {
        let mut planes = planes(number);
        change(number, &mut planes);
        write(&user.path(&format!("{folder}/f{number:02}.exr")), planes);
    }
}

pub fn write(path: &Path, planes: Planes) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let channels = planes.into_iter().map(|(name, values)| AnyChannel::new(&*name, FlatSamples::F32(values))).collect();
    Image::from_channels((SIZE[0], SIZE[1]), AnyChannels::sort(channels)).write().to_file(path).unwrap();
}

pub fn write_frames(user: &User, folder: &str, numbers: impl IntoIterator<Item = u32>) {
    write_changed(user, folder, numbers, |_, _| {});
}

pub fn channel(path: &Path, name: &str) -> Vec<f32> {
    let channels = Channels::open(path).unwrap();
    channels.get(name, channels.frame_window(), 0.0).unwrap()
}

pub fn rmse(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    (a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>() / a.len() as f32).sqrt()
}
