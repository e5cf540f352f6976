//! Times the pass through CUDA beside CUDA alone and the plain pass, with the large test model at 1080p.
//!
//! Each figure is a run of frames by the host's clock, after its output was checked against a renderer's.

use std::time::{Duration, Instant};
use velatura::pass::{self, PassFrame, wgpu};
use velatura::{Backend, Controls, Encoding, Format, Frame, Image, ImageMut, Model, Renderer, cuda};
use velatura_cuda::driver::Buffer;
use velatura_net::f16;
use wgpu::util::DeviceExt;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const SIZE: (u32, u32) = (1920, 1080);
const ROW_BYTES: u32 = 8 * SIZE.0;
const FRAMES: u32 = 100;

/// Prints the best of three runs. `frame` is told whether to wait for all work after it.
fn time(name: &str, mut frame: impl FnMut(bool) -> Result) -> Result {
    let mut best = |in_flight: u32| -> Result<Duration> {
        let mut stream = || {
            let start = Instant::now();
            (1..=FRAMES).try_for_each(|index| frame(index % in_flight == 0)).map(|()| start.elapsed() / FRAMES)
        };
        Ok(stream()?.min(stream()?).min(stream()?))
    };
    println!("{name:28}{:8.2?} a frame in a stream, {:8.2?} with a wait after each", best(FRAMES)?, best(1)?);
    Ok(())
}

/// Fails unless the relative L2 distance is within `bound`.
fn check(name: &str, found: &[f16], expected: &[f16], bound: f64) -> Result {
    let error: f64 = found.iter().zip(expected).map(|(a, b)| (a.to_f64() - b.to_f64()).powi(2)).sum();
    let distance = (error / expected.iter().map(|b| b.to_f64().powi(2)).sum::<f64>()).sqrt();
    if distance <= bound { Ok(()) } else { Err(format!("{name} is {distance} from a renderer's result").into()) }
}

fn alone(model: &Model, source: &[f16]) -> Result<Vec<f16>> {
    let (mut renderer, controls) =
        (Renderer::builder(model, SIZE.0, SIZE.1).backend(Backend::Cuda).build()?, Controls::default());
    let [mut expected, mut found] = [(); 2].map(|()| source.to_vec());
    let mut frame = Frame::new(Image::new(source, SIZE.0, SIZE.1, Format::RgbaF16)?);
    frame.encoding = Encoding::Linear;
    renderer.render(&frame, &controls, &mut ImageMut::new(&mut expected, SIZE.0, SIZE.1, Format::RgbaF16)?)?;

    let gpu = velatura_cuda::Gpu::open(0)?;
    let (own, input, output) =
        (gpu.stream()?, Buffer::new(&gpu, size_of_val(source))?, Buffer::new(&gpu, size_of_val(source))?);
    input.write(&own, 0, source)?;
    // SAFETY: the stream and both buffers outlive every frame, and each buffer holds one image.
    let (stream, mut result) = unsafe {
        frame.color = Image::on_cuda(input.address(), SIZE.0, SIZE.1, Format::RgbaF16, ROW_BYTES as usize)?;
        let result = ImageMut::on_cuda(output.address(), SIZE.0, SIZE.1, Format::RgbaF16, ROW_BYTES as usize)?;
        (cuda::Stream::from_raw(own.cu_stream().cast()), result)
    };
    renderer.render_on_stream(&frame, &controls, &mut result, &stream)?;
    output.read(&own, 0, &mut found)?;
    check("CUDA alone", &found, &expected, 0.0)?;
    time("CUDA alone", |waits| {
        renderer.render_on_stream(&frame, &controls, &mut result, &stream)?;
        Ok(if waits { own.synchronize() } else { Ok(()) }?)
    })?;
    Ok(expected)
}

fn download(device: &wgpu::Device, queue: &wgpu::Queue, texture: &wgpu::Texture) -> Result<Vec<f16>> {
    let (size, usage) = (u64::from(ROW_BYTES * SIZE.1), wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ);
    let buffer = &device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(ROW_BYTES), ..Default::default() };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer, layout },
        texture.size(),
    );
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(bytemuck::cast_slice(&buffer.get_mapped_range(..)?).to_vec())
}

fn main() -> Result {
    let (model, controls) = (Model::open("test-large")?, Controls::default());
    let source: Vec<_> = (0..4 * SIZE.0 * SIZE.1).map(|index| f16::from_f32((index % 251) as f32 / 250.0)).collect();
    let expected = alone(&model, &source)?;

    let adapter = velatura_wgpu::Adapter::list().into_iter().next().ok_or("there is no adapter")?;
    let (device, queue) = pass::request_device(adapter.inner(), Default::default())?;
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIZE.0, height: SIZE.1, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: pass::Pass::FORMAT,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let color = device.create_texture_with_data(&queue, &descriptor, Default::default(), bytemuck::cast_slice(&source));
    let (frame, builder) = (PassFrame::new(&color, Encoding::Linear), pass::Builder::new(&model, SIZE.0, SIZE.1));
    let wait =
        |waits: bool| Ok(if waits { device.poll(wgpu::PollType::wait_indefinitely()).map(drop) } else { Ok(()) }?);

    let mut through = builder.clone().build_cuda(&device, &queue)?;
    through.submit(&frame, &controls)?;
    check("the pass through CUDA", &download(&device, &queue, through.output().texture())?, &expected, 0.0)?;
    time("the pass through CUDA", |waits| wait(through.submit(&frame, &controls).map(|()| waits)?))?;

    let mut off = controls;
    off.enabled = false;
    time("the same, with no network", |waits| wait(through.submit(&frame, &off).map(|()| waits)?))?;

    let mut plain = builder.build(adapter.inner(), &device, &queue)?;
    let output = plain.output().texture().clone();
    let mut submit = |waits| {
        let mut encoder = device.create_command_encoder(&Default::default());
        plain.record(&mut encoder, &frame, &controls)?;
        queue.submit([encoder.finish()]);
        wait(waits)
    };
    submit(true)?;
    check("the plain pass", &download(&device, &queue, &output)?, &expected, velatura_net::check::parity::FAST_BOUND)?;
    time("the plain pass, fast", submit)
}
