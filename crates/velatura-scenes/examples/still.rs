//! Draws one frame of a scene to a PNG file.
//!
//! `cargo run -p velatura-scenes --example still NAME|FILE.gltf OUT.png [SECONDS [HEIGHT [YAW [PITCH [ZOOM]]]]]`

#[path = "../tests/gpu/device.rs"]
mod device;

use std::process::ExitCode;
use velatura_scenes::{Encoding, Moment, Orbit, Shot};

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [name, out, numbers @ ..] = &arguments[..] else { return Err("give a scene and a PNG file".into()) };
    let number = |index: usize, default: f32| numbers.get(index).map_or(Ok(default), |text| text.parse());
    let gpu = device::Gpu::open().ok_or("there is no wgpu adapter")?;
    let mut scene = match name.contains('.') {
        true => velatura_scenes::gltf_from_path(name.as_ref(), &gpu.device, &gpu.queue)?,
        false => velatura_scenes::built_in(name, &gpu.device, &gpu.queue)?,
    };
    scene.notes().iter().for_each(|note| eprintln!("{note}"));

    let (height, orbit) = (number(1, 540.0)? as u32, Orbit::new(number(2, 0.0)?, number(3, 0.0)?, number(4, 1.0)?));
    let shot = Shot::first(height.saturating_mul(16) / 9, height, Moment::new(number(0, 0.0)?.into(), orbit));
    let encoding = scene.draw(&mut gpu.device.create_command_encoder(&Default::default()), &shot)?.encoding;
    let color = gpu.draw(scene.as_mut(), &shot).color;
    let bytes: Vec<u8> = color.chunks(4).flat_map(|pixel| &pixel[..3]).map(|&x| display(x, encoding)).collect();

    let mut encoder = png::Encoder::new(std::fs::File::create(out)?, shot.width, shot.height);
    encoder.set_color(png::ColorType::Rgb);
    Ok(encoder.write_header()?.write_image_data(&bytes)?)
}

/// Highlights roll off as they do in the picture that the network sees.
fn display(value: f32, encoding: Encoding) -> u8 {
    let linear = if value > 0.75 { 1.0 - 0.25 * (-5.77 * (value - 0.75)).exp() } else { value };
    let encoded = if linear > 0.003_130_8 { 1.055 * linear.powf(1.0 / 2.4) - 0.055 } else { 12.92 * linear };
    (255.0 * if encoding == Encoding::Srgb { value } else { encoded }).round() as u8
}
