//! The stages among an engine's other passes.

use crate::gpu;
use crate::rig::{jittered, rmse};
use crate::wall::Wall;
use velatura::pass::{self, PassFrame};
use velatura::{Controls, Encoding, Model};
use velatura_rays::scene::View;
use velatura_rays::{Camera, Depth, Method, Reconstructor};
use wgpu::{TextureFormat, TextureUsages};

#[test]
fn both_stages_and_the_neural_pass_share_one_encoder() {
    let Some(gpu) = gpu() else { return };
    let (size, output) = ([32, 24], [48, 36]);
    let mut tracer = gpu.tracer(size);
    let mut rays = Reconstructor::new(&gpu.device, &gpu.queue, size, output, TextureFormat::Rgba16Float).unwrap();
    let builder = pass::Builder::new(&Model::open("built-in-1").unwrap(), output[0], output[1]);
    let mut neural = builder.build(&gpu.adapter, &gpu.device, &gpu.queue).unwrap();
    let [unchanged, changed] = [(0, 0.0), (1, 1.0)].map(|(number, intensity)| {
        gpu.submit(|encoder| {
            let frame = tracer.record(encoder, &jittered(View::orbit, number, size, output)).unwrap();
            rays.record(encoder, &frame).unwrap();
            let (mut frame, mut controls) = (PassFrame::new(rays.output(), Encoding::Hdr), Controls::default());
            (frame.motion, controls.intensity) = (Some(rays.motion()), intensity);
            neural.record(encoder, &frame, &controls).unwrap();
        });
        let clean = gpu.read(rays.output());
        rmse(&gpu.read(neural.output().texture()), &clean) / crate::rig::brightness(&clean)
    });
    assert!(unchanged == 0.0 && (0.001..0.5).contains(&changed), "{unchanged} and {changed}");
}

#[test]
fn a_depth_buffer_with_a_stencil_is_read() {
    let Some(gpu) = gpu() else { return };
    let (mut denoiser, wall) = (gpu.denoiser(Method::Classic, [8, 8]), Wall::new(gpu, [8, 8]));
    let depth = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wall.color.size(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: TextureFormat::Depth24PlusStencil8,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    });
    let (mut frame, identity) = (wall.frame(), glam::Mat4::IDENTITY.to_cols_array_2d());
    (frame.depth, frame.camera) = (Depth::Standard(&depth), Some(Camera::new(identity, identity)));
    let prepared = gpu.submit(|encoder| {
        let view = &depth.create_view(&Default::default());
        let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.25), store: wgpu::StoreOp::Store });
        let depth_stencil_attachment =
            Some(wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None });
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor { depth_stencil_attachment, ..Default::default() });
        denoiser.prepare(encoder, &frame).unwrap()
    });
    assert!((gpu.read(prepared.surface())[9][3] - 0.25).abs() < 1e-6);
}
