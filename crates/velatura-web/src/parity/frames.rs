//! The pass with the model `built-in-1`: the frame's own shaders, and fast precision, which no golden digest reaches.

use super::Verdict;
use anyhow::Result;
use futures_channel::oneshot;
use velatura::pass::{Builder, PassFrame};
use velatura::{Controls, Encoding, Model, Precision};
use velatura_net::check::golden;
use velatura_net::f16;
use velatura_wgpu::{Adapter, Gpu};
use wgpu::util::DeviceExt;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

pub const EXACT: &str = "exact frame";
pub const FAST: &str = "fast frame";

/// A row is 256 bytes, as a copy wants it.
const SIDE: u32 = 32;
/// Of the CPU's output, to which this file's test holds it.
const DIGEST: &str = "aae2ce83d65d0a8d3b1bac5ac83f7e1f431926d93c44794ce19d3b144111184f";
/// How far fast precision may lie from exact, as a share of what the network does to the picture.
const FAST_SHARE: f32 = 0.25;

/// Steps and ramps in linear light.
fn source() -> Vec<f16> {
    let code = |x: u32, y: u32, channel: u32| 24 + (x / 5 + y / 7 + channel) % 3 * 48 + (x * y + 3 * channel * x) % 29;
    let pixel = |at: u32| [0, 1, 2].map(|channel| code(at % SIDE, at / SIDE, channel)).into_iter().chain([256]);
    (0..SIDE * SIDE).flat_map(pixel).map(|code| f16::from_f32(code as f32 / 256.0)).collect()
}

fn controls() -> Controls {
    let mut controls = Controls::default();
    controls.seed = 7;
    controls
}

fn distance(first: &[f16], second: &[f16]) -> f32 {
    first.iter().zip(second).map(|(a, b)| (a.to_f32() - b.to_f32()).powi(2)).sum::<f32>().sqrt()
}

pub async fn check(adapter: &Adapter, gpu: &Gpu, mut tell: impl FnMut(Verdict)) -> Result<()> {
    let model = Model::open("built-in-1")?;
    let exact = render(adapter, gpu, Builder::new(&model, SIDE, SIDE).precision(Precision::Exact)).await?;
    tell(Verdict::of_digest(EXACT, golden::digest_as_f32(&exact), DIGEST));
    let fast = render(adapter, gpu, Builder::new(&model, SIDE, SIDE).precision(Precision::Fast)).await?;
    let share = distance(&fast, &exact) / distance(&source(), &exact);
    let [found, most] =
        [share, FAST_SHARE].map(|share| format!("{:.1}% of the edit from the exact frame", 100.0 * share));
    tell(Verdict { name: FAST.into(), passed: share <= FAST_SHARE, found, expected: format!("at most {most}") });
    Ok(())
}

async fn render(adapter: &Adapter, gpu: &Gpu, builder: Builder) -> Result<Vec<f16>> {
    let (device, queue) = (gpu.device(), gpu.queue());
    let mut pass = builder.build_async(adapter.inner(), device, queue).await?;
    let size = pass.output().texture().size();
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: TextureFormat::Rgba16Float,
        usage: TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let color =
        device.create_texture_with_data(queue, &descriptor, Default::default(), bytemuck::cast_slice(&source()));
    let (bytes, usage) = (u64::from(8 * SIDE * SIDE), BufferUsages::MAP_READ | BufferUsages::COPY_DST);
    let buffer =
        device.create_buffer(&wgpu::BufferDescriptor { label: None, size: bytes, usage, mapped_at_creation: false });
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(8 * SIDE), ..Default::default() };

    let mut encoder = device.create_command_encoder(&Default::default());
    pass.record(&mut encoder, &PassFrame::new(&color, Encoding::Linear), &controls())?;
    let to = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
    encoder.copy_texture_to_buffer(pass.output().texture().as_image_copy(), to, size);
    queue.submit([encoder.finish()]);
    let (sender, receiver) = oneshot::channel();
    buffer.map_async(wgpu::MapMode::Read, .., move |result| drop(sender.send(result)));
    device.poll(wgpu::PollType::wait_indefinitely())?;
    let mapped = receiver.await;
    gpu.answered().await?;
    mapped??;
    Ok(buffer.get_mapped_range(..)?.as_chunks().0.iter().copied().map(f16::from_le_bytes).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use velatura::{Backend, Format, Frame, Image, ImageMut, Renderer};

    #[test]
    fn the_cpu_gives_the_digest_and_keeps_the_bound() {
        let (model, source) = (Model::open("built-in-1").unwrap(), source());
        let mut frame = Frame::new(Image::new(&source, SIDE, SIDE, Format::RgbaF16).unwrap());
        frame.encoding = Encoding::Linear;
        let [exact, fast] = [Precision::Exact, Precision::Fast].map(|precision| {
            let (builder, mut result) = (Renderer::builder(&model, SIDE, SIDE).backend(Backend::Cpu), source.clone());
            let mut output = ImageMut::new(&mut result, SIDE, SIDE, Format::RgbaF16).unwrap();
            builder.precision(precision).build().unwrap().render(&frame, &controls(), &mut output).unwrap();
            result
        });
        let share = distance(&fast, &exact) / distance(&source, &exact);
        assert!(share <= FAST_SHARE, "{share}");
        assert_eq!(golden::digest_as_f32(&exact), DIGEST);
    }
}
