//! A refused frame records nothing, and the next one works.

use crate::rig::Gpu;
use crate::wall::{Wall, with};
use crate::{assert_same, gpu};
use glam::Mat4;
use velatura_rays::{Camera, Denoiser, Depth, Error, Frame, Lobes, Method, Reconstructor, transfer};
use wgpu::TextureFormat;

const SIZE: [u32; 2] = [24, 20];
const OUTPUT: [u32; 2] = [33, 24];

#[track_caller]
fn assert_says<T>(result: Result<T, Error>, part: &str) {
    let message = result.err().unwrap_or_else(|| panic!("nothing said {part:?}")).to_string();
    assert!(message.contains(part), "no {part:?} in {message:?}");
}

fn noisy(gpu: &Gpu, seed: u32) -> Wall {
    Wall { color: gpu.paint(SIZE, |x, y| [((x * 7 + y * 13 + seed) % 5) as f32; 4]), ..Wall::new(gpu, SIZE) }
}

fn a_refused_frame_leaves_no_trace(method: Method) {
    let Some(gpu) = gpu() else { return };
    let (first, refused, last) = (noisy(gpu, 0), noisy(gpu, 1), noisy(gpu, 2));
    let made = |format| transfer::texture(&gpu.device, format, SIZE);
    let (integers, one_channel) = (made(TextureFormat::Rgba8Uint), made(TextureFormat::R32Float));
    let (three_channels, small) = (made(TextureFormat::Rg11b10Ufloat), gpu.paint([23, 20], |_, _| [0.0; 4]));
    let camera =
        |view: Mat4, projection: Mat4| Some(Camera::new(view.to_cols_array_2d(), projection.to_cols_array_2d()));
    let flat = Mat4::from_rotation_x(0.3) * Mat4::from_scale([1.0, 0.0, 1.0].into()) * Mat4::from_rotation_z(0.7);
    let mut rays = gpu.reconstructor(method, SIZE, OUTPUT);
    let (good, own) = (refused.frame(), rays.output().clone());
    let cases: [(Frame, &str); 20] = [
        (with(good, |frame| frame.size = [16, 20]), "is 16x20: give 17x12 to 24x20"),
        (with(good, |frame| frame.size = [24, 11]), "is 24x11"),
        (with(good, |frame| frame.size = [25, 20]), "is 25x20"),
        (with(good, |frame| frame.size = [0, u32::MAX]), "give 17x12"),
        (with(good, |frame| frame.normal = None), "needs the frame's normal"),
        (with(good, |frame| frame.normal = Some(&three_channels)), "needs the frame's roughness"),
        (with(good, |frame| frame.diffuse_albedo = None), "diffuse albedo"),
        (with(good, |frame| frame.specular_albedo = Some(&small)), "specular albedo texture is 23x20"),
        (with(good, |frame| frame.motion = &one_channel), "motion texture needs 2 channels"),
        (with(good, |frame| frame.color = &integers), "a float, normalised or depth format"),
        (with(good, |frame| frame.color = &own), "needs a copy"),
        (with(good, |frame| frame.depth = Depth::Standard(&one_channel)), "needs the frame's camera"),
        (with(good, |frame| frame.camera = camera(flat, Mat4::IDENTITY)), "world-to-view matrix is singular"),
        (with(good, |frame| frame.camera = camera(Mat4::IDENTITY, Mat4::ZERO)), "view-to-clip matrix is singular"),
        (with(good, |frame| frame.camera = camera(Mat4::NAN, Mat4::IDENTITY)), "not finite"),
        (
            with(good, |frame| {
                let reversed =
                    Mat4::from_cols(Mat4::IDENTITY.x_axis, Mat4::IDENTITY.y_axis, -glam::Vec4::W, glam::Vec4::Z);
                (frame.depth, frame.camera) = (Depth::Standard(&one_channel), camera(Mat4::IDENTITY, reversed));
            }),
            "depth runs the other way",
        ),
        (with(good, |frame| frame.jitter = [0.0, 1.5]), "jitter"),
        (with(good, |frame| frame.jitter = [f32::NAN, 0.0]), "jitter"),
        (with(good, |frame| frame.exposure = 0.0), "exposure"),
        (with(good, |frame| frame.motion_scale = [f32::INFINITY, 1.0]), "motion scale"),
    ];
    let [plain, disturbed] = [&cases[..0], &cases].map(|cases| {
        gpu.submit(|encoder| {
            rays.record(encoder, &with(first.frame(), |frame| frame.reset = true)).unwrap();
            cases.iter().for_each(|(frame, part)| assert_says(rays.record(encoder, frame), part));
            rays.record(encoder, &last.frame()).unwrap();
        });
        gpu.read(rays.output())
    });
    assert_same(&disturbed, &plain);
    assert!(plain.iter().all(|pixel| (1.0..3.0).contains(&pixel[0])));
}

#[test]
fn sizes_and_formats_out_of_range_are_refused_at_creation() {
    let Some(gpu) = gpu() else { return };
    let new = |size, output, format| Reconstructor::new(&gpu.device, &gpu.queue, size, output, format);
    assert_says(new([16, 12], OUTPUT, TextureFormat::Rgba16Float), "1 to 2 times");
    assert_says(new([34, 24], OUTPUT, TextureFormat::Rgba16Float), "1 to 2 times");
    assert_says(new([0, 0], [0, 0], TextureFormat::Rgba16Float), "sides of 1 to 8192");
    assert_says(new([8192, 1], [8193, 1], TextureFormat::Rgba16Float), "sides of 1 to 8192");
    assert_says(new(SIZE, OUTPUT, TextureFormat::Rgba8Unorm), "give Rgba16Float or Rgba32Float");
}

#[test]
fn the_denoiser_checks_its_settings_and_foreign_lobes_and_takes_a_single_pixel() {
    let Some(gpu) = gpu() else { return };
    let mut denoiser = Denoiser::new(&gpu.device, &gpu.queue, SIZE, TextureFormat::Rgba16Float).unwrap();
    let (wall, small) = (Wall::new(gpu, SIZE), gpu.paint([1, 1], |_, _| [0.0; 4]));
    gpu.submit(|encoder| {
        let lobes = Lobes { diffuse: wall.color.clone(), specular: small };
        assert_says(denoiser.prepare(encoder, &wall.frame()).unwrap().compose(encoder, &lobes), "specular lobe's");
        denoiser.settings_mut().halo_limit = Some(f32::NAN);
        assert_says(denoiser.record(encoder, &wall.frame()), "halo limit");
        denoiser.settings_mut().albedo_floor = 0.0;
        assert_says(denoiser.record(encoder, &wall.frame()), "albedo floor");
        *denoiser.settings_mut() = Default::default();
        denoiser.record(encoder, &with(wall.frame(), |frame| frame.size = [1, 1])).unwrap();
    });
    assert_eq!(gpu.read_corner(denoiser.output(), [1, 1]), [[0.5, 0.5, 0.5, 1.0]]);
}

crate::test_both_methods! {
    a_refused_frame_leaves_no_trace,
}
