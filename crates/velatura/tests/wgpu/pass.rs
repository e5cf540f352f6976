//! The pass for engines.

use crate::checks::assert_same;
use crate::scene::{MODEL, Picture, Random};
use crate::{BLEND_SCALE, adapter, tight_shape, tight_upscaled_shape, twin, weights};
use velatura::pass::{Builder, Error, Pass, PassFrame, wgpu};
use velatura::{Controls, Encoding, Format, Frame, Motion};
use velatura_frame::{Pipeline, Sequence, Upscale};
use velatura_net::f16;
use velatura_wgpu::Gpu;
use wgpu::util::DeviceExt;
use wgpu::{TextureFormat, TextureUsages};

/// A row of the output is 256 bytes, as a copy wants it.
pub const SIZE: (u32, u32) = (32, 11);

pub fn describe(
    (width, height): (u32, u32),
    format: TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    let (size, dimension) = (wgpu::Extent3d { width, height, ..Default::default() }, wgpu::TextureDimension::D2);
    let (label, view_formats) = (None, &[]);
    wgpu::TextureDescriptor { label, size, dimension, format, usage, mip_level_count: 1, sample_count: 1, view_formats }
}

pub fn upload(gpu: &Gpu, picture: &Picture) -> wgpu::Texture {
    let format = match picture.format {
        Format::RF32 => TextureFormat::R32Float,
        Format::RgF16 => TextureFormat::Rg16Float,
        _ => TextureFormat::Rgba16Float,
    };
    let descriptor = describe(picture.size, format, TextureUsages::TEXTURE_BINDING);
    gpu.device().create_texture_with_data(gpu.queue(), &descriptor, Default::default(), &picture.bytes)
}

pub fn copy_output(gpu: &Gpu, output: &wgpu::TextureView, encoder: &mut wgpu::CommandEncoder) -> wgpu::Buffer {
    let (size, usage) = (u64::from(8 * SIZE.0 * SIZE.1), wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ);
    let buffer =
        gpu.device().create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
    let (output, layout) =
        (output.texture(), wgpu::TexelCopyBufferLayout { bytes_per_row: Some(256), ..Default::default() });
    encoder.copy_texture_to_buffer(
        output.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
        output.size(),
    );
    buffer
}

pub fn read(gpu: &Gpu, buffer: &wgpu::Buffer) -> Picture {
    let (sender, receiver) = std::sync::mpsc::channel();
    buffer.map_async(wgpu::MapMode::Read, .., move |result| sender.send(result).unwrap());
    gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
    receiver.recv().unwrap().unwrap();
    Picture { size: SIZE, format: Format::RgbaF16, bytes: buffer.get_mapped_range(..).unwrap().to_vec() }
}

#[test]
fn frames_in_one_encoder_have_the_bits_of_the_twin_and_outlive_the_pass() {
    let Some(weights) = weights() else { return };
    let (gpu, shape, random) = (weights.gpu(), tight_shape(SIZE, 1.0, 1), &mut Random(1));
    let (mut pass, mut twin) = (Pass::new(weights.clone(), BLEND_SCALE, Upscale::NONE, shape).unwrap(), twin(shape));
    let (mut sequence, mut controls) = (Sequence::new(shape, BLEND_SCALE), Controls::default());
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    let mut frames = Vec::new();
    for index in 0..6 {
        let [color, motion, depth, mask, ui] = [
            (SIZE, Format::RgbaF16, (0.0, 2.0)),
            ((16, 9), Format::RgF16, (-2.0, 2.0)),
            (SIZE, Format::RF32, (1.0, 1.2)),
            ((5, 7), Format::RF32, (0.0, 1.0)),
            (SIZE, Format::RgbaF16, (-1.0, 1.0)),
        ]
        .map(|(size, format, range)| Picture::within(size, format, range, random));
        let textures = [&color, &motion, &depth, &mask, &ui].map(|picture| upload(gpu, picture));
        (controls.seed, controls.ui_correction, controls.enabled) = (index, index == 2, index != 5);
        let encoding = if index < 3 { Encoding::Hdr } else { Encoding::Linear };

        let (mut ours, mut theirs) = (PassFrame::new(&textures[0], encoding), Frame::new(color.image()));
        (ours.motion_scale, ours.reset, theirs.reset, theirs.encoding) =
            ([1.0, -1.0], index == 4, index == 4, encoding);
        [ours.motion, ours.depth, ours.mask, ours.ui] = [1, 2, 3, 4].map(|index| Some(&textures[index]));
        [theirs.depth, theirs.mask, theirs.ui] = [&depth, &mask, &ui].map(|picture| Some(picture.image()));
        theirs.motion = Some(Motion::pixels(motion.image()).scaled(1.0, -1.0));
        if index == 1 {
            assert!(matches!(pass.resize(8000, 8000, 1.0), Err(Error::TooLarge(_))), "and history stays");
            let mut slices = pass.slices(&ours, &controls).unwrap();
            while slices.record_next(&mut encoder) {}
        } else {
            pass.record(&mut encoder, &ours, &controls).unwrap();
        }
        let (job, next) = sequence.next(&theirs, &controls, Format::RgbaF16).unwrap();
        let mut expected = Picture::blank(SIZE, Format::RgbaF16);
        twin.render(&job, &mut [expected.output()]).unwrap();
        sequence = next;
        frames.push((copy_output(gpu, pass.output(), &mut encoder), expected));
    }
    pass.resize(50, 40, 1.0).unwrap();
    assert_eq!(pass.size(), (50, 40));
    drop(pass);
    gpu.queue().submit([encoder.finish()]);
    for (index, (buffer, expected)) in frames.iter().enumerate() {
        assert_same(&read(gpu, buffer), expected, &format!("frame {index}"));
    }
}

#[test]
fn an_upscaling_pass_has_the_bits_of_the_twin_and_keeps_its_output_size() {
    let Some(weights) = weights() else { return };
    let (gpu, source, random) = (weights.gpu(), (13, 5), &mut Random(3));
    let shape = tight_upscaled_shape(source, SIZE, 1.0, 1);
    let mut pass = Pass::new(weights.clone(), BLEND_SCALE, Upscale::To(SIZE.0, SIZE.1), shape).unwrap();
    let (mut twin, mut controls) = (twin(shape), Controls::default());
    for enabled in [true, false] {
        controls.enabled = enabled;
        let color = Picture::within(source, Format::RgbaF16, (0.0, 2.0), random);
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        pass.record(&mut encoder, &PassFrame::new(&upload(gpu, &color), Encoding::Hdr), &controls).unwrap();
        let output = copy_output(gpu, pass.output(), &mut encoder);
        gpu.queue().submit([encoder.finish()]);

        let mut frame = Frame::new(color.image());
        frame.encoding = Encoding::Hdr;
        let (job, _) = Sequence::new(shape, BLEND_SCALE).next(&frame, &controls, Format::RgbaF16).unwrap();
        let mut expected = Picture::blank(SIZE, Format::RgbaF16);
        twin.render(&job, &mut [expected.output()]).unwrap();
        assert_same(&read(gpu, &output), &expected, &format!("enabled: {enabled}"));
    }
    assert!(matches!(pass.resize(7, 5, 1.0), Err(Error::Input(_))));
    pass.resize(16, 6, 1.0).unwrap();
    assert_eq!((pass.size(), pass.output().texture().width()), ((16, 6), SIZE.0));
}

#[test]
fn extras_hold_the_ungraded_result_and_the_weight_however_the_frame_is_sliced() {
    let Some(weights) = weights() else { return };
    let (gpu, shape, random) = (weights.gpu(), tight_shape(SIZE, 1.0, 1), &mut Random(2));
    let (mut pass, mut twin) = (Pass::new(weights.clone(), BLEND_SCALE, Upscale::NONE, shape).unwrap(), twin(shape));
    assert!(pass.ungraded().is_none() && pass.blend_weight().is_none());
    pass.keep_extras().unwrap();
    let (mut sequence, mut controls) = (Sequence::new(shape, BLEND_SCALE), Controls::default());
    controls.gain = [1.0, 0.5, 0.25];
    let color = Picture::within(SIZE, Format::RgbaF16, (0.0, 1.0), random);
    let motion = Picture::within(SIZE, Format::RgF16, (0.0, 0.25), random);
    let textures = [&color, &motion].map(|picture| upload(gpu, picture));
    let (mut ours, mut theirs) = (PassFrame::new(&textures[0], Encoding::Linear), Frame::new(color.image()));
    (ours.motion, theirs.motion, theirs.encoding) =
        (Some(&textures[1]), Some(Motion::pixels(motion.image())), Encoding::Linear);
    for history in [0.0, 1.0] {
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let mut slices = pass.slices(&ours, &controls).unwrap();
        while slices.products_left().is_some() {
            slices.record_up_to(&mut encoder, 1);
        }
        let views = [pass.output(), pass.ungraded().unwrap(), pass.blend_weight().unwrap()];
        let copies = views.map(|view| copy_output(gpu, view, &mut encoder));
        gpu.queue().submit([encoder.finish()]);
        let [output, ungraded, weight] = copies.map(|buffer| read(gpu, &buffer));

        let (mut job, next) = sequence.next(&theirs, &controls, Format::RgbaF16).unwrap();
        (job.ungraded, sequence) = (true, next);
        let mut expected = [(); 2].map(|()| Picture::blank(SIZE, Format::RgbaF16));
        twin.render(&job, &mut expected.each_mut().map(Picture::output)).unwrap();
        assert_same(&output, &expected[0], "the output");
        assert_same(&ungraded, &expected[1], "the ungraded result");
        let texels: Vec<[f16; 4]> = weight.bytes.chunks(8).map(bytemuck::pod_read_unaligned).collect();
        assert!(texels.iter().all(|texel| (0.0..=BLEND_SCALE).contains(&texel[0].to_f32())));
        assert!(texels.iter().any(|texel| texel[0] != texels[0][0]));
        assert!(texels.iter().all(|texel| texel[1].to_f32() == history));
    }
}

#[test]
fn bad_textures_and_sizes_are_refused_and_the_pass_goes_on() {
    let Some(weights) = weights() else { return };
    let (gpu, mut controls) = (weights.gpu(), Controls::default());
    let mut pass = Pass::new(weights.clone(), BLEND_SCALE, Upscale::NONE, tight_shape(SIZE, 1.0, 1)).unwrap();
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    let texture = |size, format, usage| gpu.device().create_texture(&describe(size, format, usage));
    let sampled = TextureUsages::TEXTURE_BINDING;
    for (color, why) in [
        (texture((8, 8), TextureFormat::Rgba8Unorm, sampled), "resize it first"),
        (texture(SIZE, TextureFormat::Rgba8Unorm, TextureUsages::COPY_DST), "TEXTURE_BINDING"),
        (texture(SIZE, TextureFormat::Rgba8Uint, sampled), "a float, normalised or depth format"),
        (texture(SIZE, TextureFormat::R8Unorm, sampled), "three or four channels"),
        (texture(SIZE, TextureFormat::Rgba8UnormSrgb, sampled), "reads as linear"),
        (pass.output().texture().clone(), "its own output"),
    ] {
        let error = pass.record(&mut encoder, &PassFrame::new(&color, Encoding::Srgb), &controls).unwrap_err();
        assert!(matches!(error, Error::Input(_)) && error.to_string().contains(why), "{error}");
    }
    assert!(matches!(pass.resize(0, 5, 1.0), Err(Error::Input(_))));
    assert!(matches!(pass.resize(9000, 8, 1.0), Err(Error::TooLarge(_))));
    let Err(Error::TooLarge(why)) = pass.resize(8000, 8000, 1.0) else { panic!() };
    assert!(why.ends_with("(a working scale of 0.29 would fit)"), "{why}");

    let grey =
        Picture { size: SIZE, format: Format::RgbaF16, bytes: f16::from_f32(0.5).to_ne_bytes().repeat(4 * 32 * 11) };
    let (color, depth) = (upload(gpu, &grey), texture(SIZE, TextureFormat::Depth24PlusStencil8, sampled));
    let mut frame = PassFrame::new(&color, Encoding::Srgb);
    (frame.depth, controls.intensity) = (Some(&depth), 0.0);
    pass.record(&mut encoder, &frame, &controls).unwrap();
    let output = copy_output(gpu, pass.output(), &mut encoder);
    gpu.queue().submit([encoder.finish()]);
    let linear = [0.21404, 0.21404, 0.21404, 0.5].map(f16::from_f32).map(f16::to_ne_bytes);
    assert!(read(gpu, &output).bytes.chunks(8).all(|pixel| pixel == linear.as_flattened()));
}

#[test]
fn a_device_that_is_too_small_says_why() {
    let Some(adapter) = adapter() else { return };
    let required_limits = wgpu::Limits { max_compute_workgroup_storage_size: 4096, ..Default::default() };
    let request = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.inner().request_device(&request)).unwrap();
    let error = Builder::new(&MODEL, 64, 64).build(adapter.inner(), &device, &queue).err().unwrap();
    assert!(matches!(&error, Error::Unavailable(why) if why.contains("max_compute_workgroup_storage_size")), "{error}");
}
