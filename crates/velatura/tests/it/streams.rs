//! Frames in CUDA memory against the same frames in host memory.

use crate::checks::assert_same;
use crate::cuda::on_gpu;
use crate::scene::*;
use velatura::cuda::Stream;
use velatura::{Controls, Error, Format, Frame, Image, ImageMut};
use velatura_cuda::Gpu;
use velatura_cuda::driver::{Buffer, CudaStream};

const FILLER: u8 = 0xa5;

/// A picture on the device, `offset` bytes into its buffer and with `gap` bytes after each row.
struct Placed {
    buffer: Buffer,
    picture: Picture,
    offset: usize,
    gap: usize,
}

impl Placed {
    fn new(gpu: &Gpu, stream: &CudaStream, picture: &Picture, random: &mut Random) -> Self {
        let (offset, gap) = random.pick(&[(0, 0), (0, 0), (16, 0), (3, 0), (0, 5), (1, 64)]);
        let row = picture.bytes.len() / picture.size.1 as usize;
        let mut bytes = vec![FILLER; offset];
        picture.bytes.chunks(row).for_each(|pixels| bytes.extend(pixels.iter().chain(&vec![FILLER; gap])));
        let buffer = Buffer::new(gpu, bytes.len()).unwrap();
        buffer.write(stream, 0, &bytes).unwrap();
        Self { buffer, picture: picture.clone(), offset, gap }
    }

    fn place(&self) -> (u64, usize) {
        let row = self.picture.bytes.len() / self.picture.size.1 as usize;
        (self.buffer.address() + self.offset as u64, row + self.gap)
    }

    fn image(&self) -> Image<'_> {
        let ((address, stride), Picture { size, format, .. }) = (self.place(), &self.picture);
        // SAFETY: dropping the buffer waits for the frames that use it.
        unsafe { Image::on_cuda(address, size.0, size.1, *format, stride) }.unwrap()
    }

    fn output(&self) -> ImageMut<'_> {
        let ((address, stride), Picture { size, format, .. }) = (self.place(), &self.picture);
        // SAFETY: as above.
        unsafe { ImageMut::on_cuda(address, size.0, size.1, *format, stride) }.unwrap()
    }

    fn read(&self, stream: &CudaStream) -> Picture {
        let (mut all, stride) = (vec![0_u8; self.buffer.bytes()], self.place().1);
        self.buffer.read(stream, 0, &mut all).unwrap();
        let rows = all[self.offset..].chunks(stride).map(|row| row.split_at(stride - self.gap));
        assert!(rows.clone().flat_map(|(_, gap)| gap).chain(&all[..self.offset]).all(|&byte| byte == FILLER));
        Picture { bytes: rows.flat_map(|(pixels, _)| pixels).copied().collect(), ..self.picture.clone() }
    }
}

#[test]
fn frames_on_a_stream_have_the_bytes_of_frames_on_the_host() {
    for (size, scale, passes) in [((67, 45), 1.0, 1), ((1, 1), 1.0, 1), ((150, 90), 0.43, 2)] {
        let Some(builder) = on_gpu(size).map(|builder| builder.scale(scale).passes(passes)) else { return };
        let [mut direct, mut host] = [builder.clone(), builder].map(|builder| builder.build().unwrap());
        let (gpu, random) = (Gpu::open(0).unwrap(), &mut Random(u64::from(size.0)));
        let own = gpu.stream().unwrap();
        // SAFETY: `own` lives longer.
        let stream = unsafe { Stream::from_raw(own.cu_stream().cast()) };
        for seed in 0..60 {
            let scene = Scene::new(size, seed / 4, random);
            let expected = scene.render(&mut host);
            if seed % 7 == 3 {
                assert_same(&scene.render(&mut direct), &expected, "a host frame between the others");
                continue;
            }
            let placed =
                scene.pictures().map(|picture| picture.map(|picture| Placed::new(&gpu, &own, picture, random)));
            let blank = Placed::new(&gpu, &own, &Picture::blank(size, scene.format), random);
            let output = placed[0].as_ref().filter(|color| color.picture.format == scene.format).unwrap_or(&blank);
            let frame = scene.frame_of(placed.each_ref().map(|placed| placed.as_ref().map(Placed::image)));
            direct.render_on_stream(&frame, &scene.controls, &mut output.output(), &stream).unwrap();
            assert_same(&output.read(&own), &expected, &format!("{frame:?}, {:?}", scene.controls));
        }
    }
}

#[test]
fn upscaled_frames_on_a_stream_have_the_bytes_of_frames_on_the_host() {
    let size = (37, 23);
    let Some(builder) = on_gpu(size).map(|builder| builder.upscale(2.5)) else { return };
    let [mut direct, mut host] = [builder.clone(), builder].map(|builder| builder.build().unwrap());
    let (gpu, random) = (Gpu::open(0).unwrap(), &mut Random(5));
    let own = gpu.stream().unwrap();
    // SAFETY: `own` lives longer.
    let stream = unsafe { Stream::from_raw(own.cu_stream().cast()) };
    for seed in 0..30 {
        let scene = Scene::to_upscale(size, seed / 4, random);
        let placed = scene.pictures().map(|picture| picture.map(|picture| Placed::new(&gpu, &own, picture, random)));
        let output = Placed::new(&gpu, &own, &Picture::blank(direct.output_size(), scene.format), random);
        let frame = scene.frame_of(placed.each_ref().map(|placed| placed.as_ref().map(Placed::image)));
        direct.render_on_stream(&frame, &scene.controls, &mut output.output(), &stream).unwrap();
        assert_same(&output.read(&own), &scene.render(&mut host), &format!("{frame:?}, {:?}", scene.controls));
    }
}

#[test]
fn memory_that_is_not_the_devices_is_refused_and_the_renderer_goes_on() {
    let Some(mut renderer) = on_gpu((8, 8)).map(|builder| builder.build().unwrap()) else { return };
    let (stream, controls) = (Stream::new(&renderer).unwrap(), Controls::default());
    let (source, mut result) = (Picture::blank((8, 8), Format::Rgb8), Picture::blank((8, 8), Format::Rgb8));
    // SAFETY: the frame is refused.
    let misnamed = unsafe { Image::on_cuda(source.bytes.as_ptr() as u64, 8, 8, Format::Rgb8, 24) }.unwrap();
    for color in [source.image(), misnamed] {
        let error = renderer.render_on_stream(&Frame::new(color), &controls, &mut result.output(), &stream);
        assert!(matches!(error, Err(Error::Input(why)) if why.to_string().contains("not in the memory of CUDA")));
    }
    renderer.render(&Frame::new(source.image()), &controls, &mut result.output()).unwrap();
}

#[test]
fn calls_for_the_host_refuse_device_memory_and_the_cpu_has_no_streams() {
    let (mut renderer, controls) = (stand_in((8, 8)).build().unwrap(), Controls::default());
    let (source, mut result) = (Picture::blank((8, 8), Format::Rgb8), Picture::blank((8, 8), Format::Rgb8));
    // SAFETY: every frame is refused.
    let (image, mut output) = unsafe {
        (Image::on_cuda(256, 8, 8, Format::Rgb8, 24).unwrap(), ImageMut::on_cuda(256, 8, 8, Format::Rgb8, 24).unwrap())
    };
    let (plain, mut masked) = (Frame::new(source.image()), Frame::new(source.image()));
    masked.mask = Some(image);
    let errors = [
        renderer.render(&Frame::new(image), &controls, &mut result.output()),
        renderer.render(&plain, &controls, &mut output),
        renderer.submit(&masked, &controls, Format::Rgb8),
        renderer.submit(&plain, &controls, Format::Rgb8).and_then(|()| renderer.finish(&mut output)),
    ];
    for error in errors {
        assert_eq!(error.unwrap_err().to_string(), "an image is in CUDA memory: use `render_on_stream`");
    }
    renderer.finish(&mut result.output()).unwrap();
    assert!(matches!(Stream::new(&renderer), Err(Error::Unavailable(why)) if why.contains("runs on cpu")));
}
