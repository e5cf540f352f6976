//! Draws a scene off screen, runs the pass on it, grades the result in a later shader, and writes pass.ppm.
//!
//! `cargo run --release -p velatura --features wgpu --example pass [MODEL]`

use velatura::pass::{self, PassFrame, wgpu};
use velatura::{Controls, Encoding, Model};
use wgpu::{TextureFormat, TextureUsages};

const SIDE: u32 = 256;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = std::env::args().nth(1).map_or_else(Model::default_model, Model::open)?;
    let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let request = pass::extend_descriptor(&adapter, wgpu::DeviceDescriptor::default());
    let (device, queue) = pollster::block_on(adapter.request_device(&request))?;
    let scene = target(&device, TextureFormat::Rgba16Float, TextureUsages::TEXTURE_BINDING);
    let screen = target(&device, TextureFormat::Rgba8UnormSrgb, TextureUsages::COPY_SRC);

    let built = pass::Builder::new(&model, SIDE, SIDE).build(&adapter, &device, &queue);
    let mut pass = built.inspect_err(|why| eprintln!("going on without the pass: {why}")).ok();

    // One frame: three passes in one encoder.
    let mut encoder = device.create_command_encoder(&Default::default());
    draw(&device, &mut encoder, "scene", None, &scene);
    if let Some(pass) = &mut pass {
        pass.record(&mut encoder, &PassFrame::new(scene.texture(), Encoding::Hdr), &Controls::default())?;
    }
    draw(&device, &mut encoder, "grade", Some(pass.as_ref().map_or(&scene, pass::Pass::output)), &screen);
    queue.submit([encoder.finish()]);

    save(&device, &queue, screen.texture())
}

fn target(device: &wgpu::Device, format: TextureFormat, usage: TextureUsages) -> wgpu::TextureView {
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    };
    device.create_texture(&descriptor).create_view(&Default::default())
}

/// Runs a fragment shader of pass.wgsl over `view`.
fn draw(
    device: &wgpu::Device,
    encoder: &mut wgpu::CommandEncoder,
    shader: &str,
    input: Option<&wgpu::TextureView>,
    view: &wgpu::TextureView,
) {
    let module = &device.create_shader_module(wgpu::include_wgsl!("pass.wgsl"));
    let targets = &[Some(view.texture().format().into())];
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(shader),
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(shader),
            compilation_options: Default::default(),
            targets,
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let attachment =
        wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(attachment)],
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    if let Some(input) = input {
        let (layout, resource) = (&pipeline.get_bind_group_layout(0), wgpu::BindingResource::TextureView(input));
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource }];
        pass.set_bind_group(
            0,
            &device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }),
            &[],
        );
    }
    pass.draw(0..3, 0..1);
}

fn save(device: &wgpu::Device, queue: &wgpu::Queue, screen: &wgpu::Texture) -> Result<(), Box<dyn std::error::Error>> {
    let (size, usage) = (u64::from(4 * SIDE * SIDE), wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ);
    let buffer = &device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIDE), ..Default::default() };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(screen.as_image_copy(), wgpu::TexelCopyBufferInfo { buffer, layout }, screen.size());
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    let mut file = format!("P6 {SIDE} {SIDE} 255\n").into_bytes();
    file.extend(buffer.get_mapped_range(..)?.chunks(4).flat_map(|pixel| &pixel[..3]));
    Ok(std::fs::write("pass.ppm", file)?)
}
