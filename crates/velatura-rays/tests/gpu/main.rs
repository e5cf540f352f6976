//! Both stages on the best adapter that there is; in CI, that is lavapipe.

mod chain;
mod geometry;
mod history;
mod prepare;
mod quality;
mod refusals;
mod rig;
mod wall;

use rig::Gpu;
use std::sync::LazyLock;
use velatura_rays::{Denoiser, Method, Reconstructor, Upscaler};
use wgpu::TextureFormat::Rgba32Float;

/// The device that tests share. Without an adapter, the test says that it was skipped; in CI, it fails.
fn gpu() -> Option<&'static Gpu> {
    static GPU: LazyLock<Option<Gpu>> = LazyLock::new(|| Gpu::open(wgpu::Features::empty()));
    if GPU.is_none() {
        velatura_net::check::skip::no_adapter();
    }
    GPU.as_ref()
}

/// Runs a check with each method, as two tests in a module of the check's name.
macro_rules! test_both_methods {
    ($($check:ident),* $(,)?) => {$(
        mod $check {
            #[test]
            fn classic() {
                super::$check(velatura_rays::Method::Classic);
            }

            #[test]
            fn learned() {
                super::$check(velatura_rays::Method::Learned);
            }
        }
    )*};
}
use test_both_methods;

impl Gpu {
    fn denoiser(&self, method: Method, size: [u32; 2]) -> Denoiser {
        Denoiser::with_method(&self.device, &self.queue, size, Rgba32Float, method).unwrap()
    }

    fn upscaler(&self, method: Method, size: [u32; 2], output: [u32; 2]) -> Upscaler {
        Upscaler::with_method(&self.device, &self.queue, size, output, Rgba32Float, method).unwrap()
    }

    fn reconstructor(&self, method: Method, size: [u32; 2], output: [u32; 2]) -> Reconstructor {
        Reconstructor::with_method(&self.device, &self.queue, size, output, Rgba32Float, method).unwrap()
    }
}

/// Says how many values differ in their bits, and where first.
#[track_caller]
fn assert_same(a: &[[f32; 4]], b: &[[f32; 4]]) {
    assert_eq!(a.len(), b.len());
    let differing: Vec<_> = (0..a.len()).filter(|&i| a[i].map(f32::to_bits) != b[i].map(f32::to_bits)).collect();
    if let Some(&first) = differing.first() {
        panic!("{} pixels differ; the first is {first}: {:?} and {:?}", differing.len(), a[first], b[first]);
    }
}
