//! Streams frames from and to host memory with several in flight, and compares the rate with the network's own.
//!
//! `stream [MODEL [WIDTH HEIGHT [FRAMES]]]`

use std::time::Instant;
use velatura::{Controls, Format, Frame, Image, ImageMut, Model, Renderer, tools};

const FORMAT: Format = Format::Rgb8;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let argument = |index: usize, usual: &str| std::env::args().nth(index).unwrap_or(usual.into());
    let (width, height): (u32, u32) = (argument(2, "3840").parse()?, argument(3, "2160").parse()?);
    let count: usize = argument(4, "200").parse()?;
    let mut renderer = Renderer::new(&Model::open(argument(1, "test-large"))?, width, height)?;
    let (controls, bytes) = (Controls::default(), width as usize * height as usize * FORMAT.bytes_per_pixel());
    let sources: Vec<Vec<u8>> = (1..=4).map(|n| (0..bytes).map(|i| (i * n / 7) as u8).collect()).collect();
    let frame = |index: usize| Image::new(&sources[index % sources.len()], width, height, FORMAT).map(Frame::new);

    let (mut expected, mut results, mut network) = (sources.clone(), sources.clone(), Vec::new());
    for index in 0..5 * sources.len() {
        let mut output = ImageMut::new(&mut expected[index % sources.len()], width, height, FORMAT)?;
        network.push(tools::time(&mut renderer, &frame(index)?, &controls, &mut output)?.network);
    }
    network.sort();

    let mut finished = Vec::new();
    while finished.len() < count.max(12) {
        while renderer.in_flight() < Renderer::MAX_IN_FLIGHT {
            renderer.submit(&frame(finished.len() + renderer.in_flight())?, &controls, FORMAT)?;
        }
        renderer.finish(&mut ImageMut::new(&mut results[finished.len() % sources.len()], width, height, FORMAT)?)?;
        finished.push(Instant::now());
    }
    if results != expected {
        return Err("the stream's frames differ from those rendered one by one".into());
    }

    let steady = &finished[2 * Renderer::MAX_IN_FLIGHT..];
    let (each, alone) =
        ((steady[steady.len() - 1] - steady[0]) / (steady.len() - 1) as u32, network[network.len() / 2]);
    let extra = 100.0 * (each.div_duration_f64(alone) - 1.0);
    let device = &renderer.selection().device;
    println!("{device}, {width}x{height}: {each:.3?} a frame, {extra:.1}% over the network's median of {alone:.3?}");
    Ok(())
}
