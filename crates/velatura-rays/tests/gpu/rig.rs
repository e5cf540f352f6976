//! A device, shots of the scene, and measures of error. The examples use it too.

use velatura_rays::scene::{MAX_SAMPLES, Program, Shot, Tracer, View};
use velatura_rays::{Denoiser, Upscaler, jitter, transfer};
use wgpu::{Texture, TextureFormat};

pub type Pixels = Vec<[f32; 4]>;
/// A camera's view at each time.
pub type Path = fn(f64) -> View;

/// The frames after which each stage is measured.
pub const DENOISED: u32 = 24;
const UPSCALED: u32 = 32;

pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl Gpu {
    /// The best adapter, with WebGPU's default limits.
    pub fn open(required_features: wgpu::Features) -> Option<Self> {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::empty();
        let instance = wgpu::Instance::new(descriptor.with_env());
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options)).ok()?;
        let request = wgpu::DeviceDescriptor { required_features, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&request)).unwrap();
        Some(Self { adapter, device, queue })
    }

    pub fn submit<T>(&self, record: impl FnOnce(&mut wgpu::CommandEncoder) -> T) -> T {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let result = record(&mut encoder);
        self.queue.submit([encoder.finish()]);
        result
    }

    pub fn read(&self, texture: &Texture) -> Pixels {
        self.read_corner(texture, [texture.width(), texture.height()])
    }

    pub fn read_corner(&self, texture: &Texture, size: [u32; 2]) -> Pixels {
        transfer::download(&self.device, &self.queue, texture, size).unwrap()
    }

    /// An `Rgba32Float` texture of a function of x and y.
    pub fn paint(&self, size: [u32; 2], pixel: impl Fn(u32, u32) -> [f32; 4]) -> Texture {
        let texture = transfer::texture(&self.device, TextureFormat::Rgba32Float, size);
        transfer::upload(&self.queue, &texture, &places(size).map(|[x, y]| pixel(x, y)).collect::<Pixels>());
        texture
    }

    pub fn tracer(&self, max_size: [u32; 2]) -> Tracer {
        Tracer::new(&self.device, &self.queue, max_size, Program::built_in(&self.device)).unwrap()
    }

    pub fn traced(&self, tracer: &mut Tracer, shot: &Shot) -> Pixels {
        let color = self.submit(|encoder| tracer.record(encoder, shot).unwrap().color.clone());
        self.read_corner(&color, shot.size)
    }

    /// The mean of many samples a pixel, none of which a sequence has seen.
    pub fn converged(&self, tracer: &mut Tracer, shot: &Shot, samples: u32) -> Pixels {
        let batches = samples.div_ceil(MAX_SAMPLES);
        let mut mean = vec![[0.0; 4]; (shot.size[0] * shot.size[1]) as usize];
        for batch in 0..batches {
            let pixels = self.traced(tracer, &Shot { seed: 1000 + batch, samples: samples / batches, ..*shot });
            for (mean, value) in mean.as_flattened_mut().iter_mut().zip(pixels.as_flattened()) {
                *mean += value / batches as f32;
            }
        }
        mean
    }

    /// The last of a sequence of one sample a pixel: noisy, denoised, and converged with this many samples.
    pub fn denoising(&self, tracer: &mut Tracer, denoiser: &mut Denoiser, path: Path, samples: u32) -> [Pixels; 3] {
        let size = [denoiser.output().width(), denoiser.output().height()];
        for number in 0..DENOISED {
            self.submit(|encoder| {
                let mut frame = tracer.record(encoder, &shot(path, number, size)).unwrap();
                frame.reset = number == 0;
                denoiser.record(encoder, &frame).unwrap();
            });
        }
        let last = shot(path, DENOISED - 1, size);
        [self.traced(tracer, &last), self.read(denoiser.output()), self.converged(tracer, &last, samples)]
    }

    /// The error ratios of a noiseless sequence's last frame, over a bicubic enlargement of that frame without jitter.
    pub fn upscaling(&self, tracer: &mut Tracer, upscaler: &mut Upscaler, path: Path, size: [u32; 2]) -> [f64; 2] {
        let output = [upscaler.output().width(), upscaler.output().height()];
        let shot = |number| Shot { noiseless: true, ..jittered(path, number, size, output) };
        for number in 0..UPSCALED {
            self.submit(|encoder| {
                let mut frame = tracer.record(encoder, &shot(number)).unwrap();
                frame.reset = number == 0;
                upscaler.record(encoder, &frame).unwrap();
            });
        }
        let last = Shot { jitter: [0.0; 2], ..shot(UPSCALED - 1) };
        let enlarged = bicubic(&self.traced(tracer, &last), size, output);
        error_ratios(&self.read(upscaler.output()), &enlarged, &self.converged(tracer, &antialiased(&last, output), 64))
    }
}

pub fn places([width, height]: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    (0..height).flat_map(move |y| (0..width).map(move |x| [x, y]))
}

pub fn still(_time: f64) -> View {
    View::orbit(0.5)
}

/// A frame of a sequence at 30 frames a second.
pub fn shot(path: Path, number: u32, size: [u32; 2]) -> Shot {
    let view = |number: f64| path(number / 30.0);
    Shot { seed: number, ..Shot::new(size, view(number.into()), view(f64::from(number) - 1.0)) }
}

pub fn jittered(path: Path, number: u32, size: [u32; 2], output: [u32; 2]) -> Shot {
    Shot { jitter: jitter(number.into(), size, output), ..shot(path, number, size) }
}

/// What an upscaler should make of a shot.
pub fn antialiased(shot: &Shot, size: [u32; 2]) -> Shot {
    Shot { size, jitter: [0.0; 2], antialias: true, ..*shot }
}

fn colours(pixels: &[[f32; 4]]) -> impl Iterator<Item = f64> {
    pixels.iter().flat_map(|pixel| &pixel[..3]).map(|&value| f64::from(value))
}

pub fn brightness(pixels: &[[f32; 4]]) -> f64 {
    colours(pixels).sum::<f64>() / (3 * pixels.len()) as f64
}

/// Over red, green and blue, in linear light.
pub fn rmse(a: &[[f32; 4]], b: &[[f32; 4]]) -> f64 {
    assert_eq!(a.len(), b.len());
    (colours(a).zip(colours(b)).map(|(a, b)| (a - b) * (a - b)).sum::<f64>() / (3 * a.len()) as f64).sqrt()
}

/// Roughly as a display shows it: the square root of `c / (1 + c)`.
pub fn displayed(pixels: &[[f32; 4]]) -> Pixels {
    pixels.iter().map(|pixel| pixel.map(|c| (c / (1.0 + c)).sqrt())).collect()
}

/// A result's error over a baseline's: in linear light, and as displayed.
pub fn error_ratios(result: &[[f32; 4]], baseline: &[[f32; 4]], reference: &[[f32; 4]]) -> [f64; 2] {
    let shown = displayed(reference);
    let as_displayed = rmse(&displayed(result), &shown) / rmse(&displayed(baseline), &shown);
    [rmse(result, reference) / rmse(baseline, reference), as_displayed]
}

pub fn decibels(error_ratio: f64) -> f64 {
    -20.0 * error_ratio.log10()
}

/// Catmull-Rom.
pub fn bicubic(pixels: &[[f32; 4]], from: [u32; 2], to: [u32; 2]) -> Pixels {
    let taps = |axis: usize, at: u32| {
        let place = (at as f32 + 0.5) * from[axis] as f32 / to[axis] as f32 - 0.5;
        [-1.0, 0.0, 1.0, 2.0].map(|step| {
            let (texel, d) = (place.floor() + step, (place.floor() + step - place).abs());
            let weight = if d < 1.0 { (1.5 * d - 2.5) * d * d + 1.0 } else { ((2.5 - 0.5 * d) * d - 4.0) * d + 2.0 };
            ((texel as u32).min(from[axis] - 1), weight)
        })
    };
    let pixel = |[x, y]: [u32; 2]| {
        let all = taps(1, y).map(|(y, down)| taps(0, x).map(|(x, across)| ((y * from[0] + x) as usize, across * down)));
        [0, 1, 2, 3].map(|c| all.as_flattened().iter().map(|&(i, weight)| pixels[i][c] * weight).sum::<f32>().max(0.0))
    };
    places(to).map(pixel).collect()
}
